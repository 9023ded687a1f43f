// What a turn has begun and not ended, as its records tell it.

import {
  type FinalStatus,
  isDelta,
  ofType,
  type RecordOf,
  type StoredRecord,
} from "../conversations/records.ts";
import { noUsage } from "../conversations/usage.ts";
import { newId } from "../platform/ids.ts";
import { failedCall } from "./engines/records.ts";
import { estimateTokens } from "./tokens.ts";

type Records = readonly StoredRecord[];

export function unfinishedCalls(records: Records): RecordOf<"call">[] {
  const finished = new Set(ofType(records, "call-result").map(({ callId }) => callId));

  return ofType(records, "call").filter(({ callId }) => !finished.has(callId));
}

export function hasStarted(records: Records, callId: string): boolean {
  return records.some((record) => record.type === "call-started" && record.callId === callId);
}

export function pendingInteractions(records: Records): RecordOf<"interaction">[] {
  if (records.at(-1)?.type === "finished") return [];
  const answered = new Set(ofType(records, "answer").map(({ answer }) => answer.interactionId));

  return ofType(records, "interaction").filter(
    ({ interaction }) => !answered.has(interaction.interactionId),
  );
}

export function waitingSteers(records: Records): RecordOf<"steer-queued">[] {
  const delivered = new Set(ofType(records, "steer").map(({ messageId }) => messageId));

  return ofType(records, "steer-queued").filter(({ messageId }) => !delivered.has(messageId));
}

/** How many calls to the model were steps of the agent, and ended in a whole reply. */
export function countSteps(records: Records): number {
  const steps = new Set(
    ofType(records, "request").flatMap((request) =>
      request.purpose === "step" ? request.messageId : [],
    ),
  );

  return ofType(records, "reply").filter((reply) => reply.stopReason && steps.has(reply.messageId))
    .length;
}

/** Ends a call to a model that a stop or a crash cut off. The provider bills it all the same. */
export function closeOpenRequest(records: Records): StoredRecord[] {
  const index = records.findLastIndex(({ type }) => type === "request" || type === "reply");
  const request = records[index];
  if (request?.type !== "request") return [];

  const { messageId, estimatedInput } = request;
  const streamed = records.slice(index).filter(isDelta);
  const output = estimateTokens(streamed.map(({ text }) => text).join(""));

  return [
    { type: "usage", messageId, usage: { ...noUsage, input: estimatedInput, output } },
    { type: "reply", messageId },
  ];
}

/** The records that leave nothing open: each call has one result, and each steer one fate. */
export function closeOpenEnds(records: Records, status: FinalStatus): StoredRecord[] {
  const results = unfinishedCalls(records).map(({ callId }): StoredRecord => {
    const content = hasStarted(records, callId)
      ? "The turn ended while this tool ran. It may or may not have had its effect."
      : "The turn ended before this tool ran.";

    return failedCall(callId, content);
  });

  const returned = waitingSteers(records).map(
    (steer): StoredRecord => ({
      ...steer,
      type: "steer-returned",
      messageId: newId(),
      steerId: steer.messageId,
      status,
    }),
  );

  return [...closeOpenRequest(records), ...results, ...returned];
}
