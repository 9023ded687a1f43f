// An agent's requests: put to a person, or answered at once in their name.

import type { Ask } from "../../../conversations/interactions.ts";
import { ofType, type StoredRecord } from "../../../conversations/records.ts";
import { newId } from "../../../platform/ids.ts";
import { isJsonObject } from "../../../platform/json.ts";
import type { EventOf, Reply } from "../../../runners/protocol.ts";
import { Questions, toQuestion } from "../../tools/questions.ts";
import type { OfferedTool } from "../../tools/tool.ts";
import { needsApproval, recordGrant } from "../approval.ts";
import type { RunningTurn } from "../engine.ts";
import { warning } from "../records.ts";

export interface Handling {
  records: StoredRecord[];
  reply?: Reply;
}

/** Under `fullAccess` the runner approves by itself, so what it still asks is meant for a person. */
function gateOf({ mode }: RunningTurn, id: string): Pick<OfferedTool, "id" | "approval"> {
  return { id, approval: mode === "plan" ? "always" : "unlessGranted" };
}

export async function handleApproval(
  turn: RunningTurn,
  event: EventOf<"approval">,
): Promise<Handling> {
  const { askId, name, title, arguments: values } = event;

  if (!(await needsApproval(turn, gateOf(turn, name), values))) {
    return { records: [], reply: { askId, isApproved: true } };
  }
  if (!turn.isAttended) {
    return refuse(askId, `Denied, since nobody is there to approve it: ${title}`);
  }

  return ask(event, name, { kind: "tool-approval", prompt: `Allow ${title}?`, arguments: values });
}

export function handleQuestions(turn: RunningTurn, event: EventOf<"questions">): Handling {
  const { data: payload } = Questions.safeParse(event);

  if (!payload) return refuse(event.askId, "The agent has asked in a form that cannot be shown.");

  const question = toQuestion(payload);

  return turn.isAttended
    ? ask(event, "ask_user_question", { kind: "user-input", ...question })
    : refuse(event.askId, `Nobody is there to answer: ${question.prompt}`);
}

/** Keeps what the last answer allows beyond its own call. Repeating this changes nothing. */
export async function keepGrant(turn: RunningTurn): Promise<void> {
  const records = turn.records();
  const answer = ofType(records, "answer").at(-1)?.answer;
  const asked = ofType(records, "interaction").at(-1)?.interaction;

  if (answer?.kind !== "tool-approval" || asked?.kind !== "tool-approval") return;
  if (!answer.approved || !isJsonObject(asked.arguments)) return;

  await recordGrant(turn, gateOf(turn, asked.source.toolName), asked.arguments, answer.scope);
}

function ask(
  { askId, callId }: EventOf<"approval" | "questions">,
  toolName: string,
  request: Ask,
): Handling {
  const interaction = { ...request, interactionId: askId, source: { toolName, callId } };

  return { records: [{ type: "interaction", messageId: newId(), interaction }] };
}

function refuse(askId: string, text: string): Handling {
  return { records: [warning(text)], reply: { askId } };
}
