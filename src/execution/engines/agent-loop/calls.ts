import pLimit from "p-limit";
import type { Answer, Ask, Interaction } from "../../../conversations/interactions.ts";
import { ofType, type RecordOf, type StoredRecord } from "../../../conversations/records.ts";
import { findException } from "../../../platform/errors.ts";
import { newId } from "../../../platform/ids.ts";
import { maxRequestsAtOnce } from "../../../platform/outbound.ts";
import { within } from "../../../platform/time.ts";
import { hasStarted, pendingInteractions, unfinishedCalls } from "../../open-ends.ts";
import { currentMode } from "../../tools/mode.ts";
import {
  type Arguments,
  type LocalTool,
  type OfferedTool,
  parseArguments,
  type RemoteTool,
} from "../../tools/tool.ts";
import { needsApproval, recordGrant } from "../approval.ts";
import type { RunningTurn } from "../engine.ts";
import { callResult, failedCall } from "../records.ts";

/** A Worker's request to another server may stay open for 15 minutes. */
const toolTimeoutMs = 10 * 60_000;

const maxCallsPerStep = 64;

type Call = RecordOf<"call">;

/** Takes the last reply's calls as far as they can go without a person, several at a time. */
export async function settleCalls(
  turn: RunningTurn,
  tools: OfferedTool[],
): Promise<"settled" | "waiting"> {
  const records = turn.records();
  const calls = unfinishedCalls(records);
  if (calls.length === 0) return "settled";

  const refused = calls
    .splice(maxCallsPerStep)
    .map(({ callId }) =>
      failedCall(callId, `One reply may make at most ${maxCallsPerStep} calls.`),
    );
  if (refused.length > 0) await turn.commit(...refused);

  // One by one, so that requests are shown, and local tools applied, in the model's order.
  const runs: (() => Promise<void>)[] = [];

  for (const call of calls) {
    const tool = tools.find(({ id }) => id === call.toolId);
    const verdict = await judge(turn, records, call, tool);

    if ("run" in verdict) runs.push(verdict.run);
    else if (verdict.length > 0) await turn.commit(...verdict);
  }

  await pLimit(maxRequestsAtOnce).map(runs, (run) => run());

  if (unfinishedCalls(turn.records()).length === 0) return "settled";
  return pendingInteractions(turn.records()).length > 0 ? "waiting" : settleCalls(turn, tools);
}

/** Gives the records that settle the call or ask about it, or else the work that it still takes. */
async function judge(
  turn: RunningTurn,
  records: StoredRecord[],
  call: Call,
  tool: OfferedTool | undefined,
): Promise<StoredRecord[] | { run(): Promise<void> }> {
  const refuse = (reason: string): StoredRecord[] => [failedCall(call.callId, reason)];
  const values = parseArguments(call.arguments);
  const mayRunAgain = tool?.kind === "remote" && (tool.isRepeatable || tool.isResumable);

  if (hasStarted(records, call.callId) && !mayRunAgain) {
    return refuse(
      "The server restarted while this tool ran, so its outcome is unknown. It was not run again. " +
        "Check whether it had its effect before you repeat it.",
    );
  }
  if (!tool) return refuse(`There is no tool named ${JSON.stringify(call.name)}.`);
  if (!values) return refuse("The arguments are not a JSON object.");
  if (!tool.isPlanSafe && currentMode(turn) === "plan") {
    return refuse(`403_0003 PlanModeToolNotAllowed: ${tool.name} cannot run in plan mode.`);
  }

  const approval = exchangeAbout(records, call, "tool-approval");

  if (approval?.answer?.kind === "tool-approval") {
    if (!approval.answer.approved) {
      return refuse("The user denied this call. The tool did not run.");
    }
    await recordGrant(turn, tool, values, approval.answer.scope);
  } else if (approval) {
    return [];
  } else if (await needsApproval(turn, tool, values)) {
    return turn.isAttended
      ? [ask(call, { kind: "tool-approval", prompt: `Run ${tool.name}?`, arguments: values })]
      : refuse("This call needs approval, and nobody is there to give it. The tool did not run.");
  }

  if (tool.kind === "remote") return { run: () => runRemote(turn, call, tool, values) };

  const question = exchangeAbout(records, call, "user-input");
  if (question && !question.answer) return [];

  await applyLocal(turn, call, tool, values, question?.answer);
  return [];
}

/** A local tool's change and its result are stored together, so it has no unknown outcome. */
function applyLocal(
  turn: RunningTurn,
  call: Call,
  tool: LocalTool,
  values: Arguments,
  answer: Answer | undefined,
): Promise<void> {
  let records: StoredRecord[];

  try {
    const question = answer ? undefined : tool.question?.(values, turn);

    if (question && turn.isAttended) {
      records = [ask(call, { kind: "user-input", ...question })];
    } else {
      const response =
        answer?.kind === "user-input" && !answer.cancelled ? answer.responseData : undefined;
      const { events = [], ...result } = tool.apply({
        turn,
        callId: call.callId,
        values,
        response,
      });

      records = [callResult(call.callId, result), ...events];
    }
  } catch (error) {
    if (!findException(error)) throw error;
    records = [failedCall(call.callId, describe(error))];
  }

  return turn.commit(...records);
}

async function runRemote(
  turn: RunningTurn,
  call: Call,
  tool: RemoteTool,
  values: Arguments,
): Promise<void> {
  await turn.commit({ type: "call-started", callId: call.callId });

  const doubt = tool.isRepeatable ? "" : " It may or may not have had its effect.";
  const result = await within(toolTimeoutMs, (timeout) =>
    tool.run(values, AbortSignal.any([timeout, turn.signal]), call.callId),
  ).catch((error) => ({ content: `The tool failed: ${describe(error)}${doubt}`, isError: true }));

  await turn.commit(callResult(call.callId, result));
}

/** The request of that kind about a call, if one was made, with its answer if that has come. */
function exchangeAbout(
  records: StoredRecord[],
  { callId }: Call,
  kind: Interaction["kind"],
): { answer?: Answer } | undefined {
  const asked = ofType(records, "interaction").find(
    ({ interaction }) => interaction.kind === kind && interaction.source.callId === callId,
  );
  const id = asked?.interaction.interactionId;

  return (
    asked && {
      answer: ofType(records, "answer").find(({ answer }) => answer.interactionId === id)?.answer,
    }
  );
}

function ask({ callId, name }: Call, request: Ask): StoredRecord {
  const interaction = { ...request, interactionId: newId(), source: { toolName: name, callId } };

  return { type: "interaction", messageId: newId(), interaction };
}

function describe(error: unknown): string {
  return (findException(error) ?? (error as Error)).message;
}
