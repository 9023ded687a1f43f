// A job's events as a turn's records.

import type { Delta, JobNote, StoredRecord } from "../../../conversations/records.ts";
import { AgwException } from "../../../platform/errors.ts";
import { newId } from "../../../platform/ids.ts";
import { toSafeReason } from "../../../platform/reasons.ts";
import { now } from "../../../platform/time.ts";
import type { EventOf, JobEvent } from "../../../runners/protocol.ts";
import { closeOpenRequest, unfinishedCalls } from "../../open-ends.ts";
import type { RunningTurn } from "../engine.ts";
import { failedCall } from "../records.ts";
import type { CodingAgent } from "./agent.ts";
import { type Handling, handleApproval, handleQuestions } from "./requests.ts";

/** The ends of a prompt that leave a whole reply, as a model's would be named. */
const wholeReplies: Record<string, "end" | "length" | "refusal" | undefined> = {
  end_turn: "end",
  max_tokens: "length",
  max_turn_requests: "length",
  refusal: "refusal",
};

export async function handleEvent(
  turn: RunningTurn,
  agent: CodingAgent,
  job: JobNote,
  event: Exclude<JobEvent, { type: Delta["type"] }>,
): Promise<Handling> {
  switch (event.type) {
    case "session":
      return { records: opening(turn, agent, job, event) };
    case "call":
      return { records: [event, { type: "call-started", callId: event.callId }] };
    case "call-result":
    case "warning":
      return { records: [{ ...event, messageId: newId() }] };
    case "plan": {
      const items = event.items.map((item, index) => ({ id: index + 1, ...item }));

      return { records: [{ type: "todos", messageId: newId(), callId: job.jobId, items }] };
    }
    case "approval":
      return handleApproval(turn, event);
    case "questions":
      return handleQuestions(turn, event);
    case "stopped":
      return { records: closing(turn.records(), job, event) };
    case "failed": {
      const { apiKey = "", headers = {} } = agent.provider ?? {};

      throw new AgwException(
        event.kind,
        toSafeReason(event.message, [apiKey, ...Object.values(headers)]),
      );
    }
    case "returned":
      throw new Error("A runner has answered a prompt with a tool's result.");
  }
}

/** The agent's own calls to its model are not seen from here, so a prompt counts as one call. */
function opening(
  turn: RunningTurn,
  { name: agentName, billed }: CodingAgent,
  { jobId, runner, workspace }: JobNote,
  { session }: EventOf<"session">,
): StoredRecord[] {
  const time = now();
  const kept = turn.memory().session;
  const since = kept?.id === session.id ? kept : { bindingId: newId(), createTime: time };

  turn.remember({
    session: { ...since, ...session, agentName, runner: { name: runner.name, workspace } },
  });

  return [
    { type: "request", messageId: jobId, time, purpose: "step", model: billed, estimatedInput: 0 },
  ];
}

function closing(
  records: StoredRecord[],
  { jobId: messageId }: JobNote,
  { stopReason, usage }: EventOf<"stopped">,
): StoredRecord[] {
  const results = unfinishedCalls(records).map(({ callId }) =>
    failedCall(callId, "The agent has not reported how this call ended."),
  );

  const estimate = closeOpenRequest(records).filter(({ type }) => type === "usage");
  const request = records.findLast((record) => record.type === "request");
  const timing = request && { durationMs: Date.now() - Date.parse(request.time), retries: 0 };

  return [
    ...results,
    ...(usage ? [{ type: "usage", messageId, usage } as const] : estimate),
    { type: "reply", messageId, stopReason: wholeReplies[stopReason], timing },
  ];
}
