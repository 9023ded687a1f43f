// A step's whole reply as records: its calls, and what must be said about it.

import { ofType, type RecordOf, type StoredRecord } from "../../../conversations/records.ts";
import { newId } from "../../../platform/ids.ts";
import type { OfferedTool } from "../../tools/tool.ts";
import { failedCall, warning } from "../records.ts";
import type { Replied } from "./model-call.ts";
import type { Transcript } from "./transcript.ts";

/** `records` are those of the turn so far. */
export function recordsOf(
  reply: Replied,
  tools: OfferedTool[],
  { passages }: Transcript,
  records: StoredRecord[],
): StoredRecord[] {
  const earlierCalls = [
    ...passages.flatMap((one) => (one.role === "user" ? [] : one.calls.map(({ call }) => call))),
    ...ofType(records, "call"),
  ];
  const usedIds = new Set(earlierCalls.map(({ callId }) => callId));

  const calls = reply.calls.map(
    ({ id, name, arguments: text }): RecordOf<"call"> => ({
      type: "call",
      messageId: reply.messageId,
      callId: claimId(id, usedIds),
      name,
      arguments: text,
      toolId: tools.find((tool) => tool.name === name)?.id,
    }),
  );

  return [...calls, ...reply.closing, ...remarksOn(reply, calls.at(-1), records)];
}

/** Some providers send no ids, and some count from 0 in every reply. */
function claimId(given: string, usedIds: Set<string>): string {
  const isFit = /^[\w-]{1,40}$/.test(given) && !usedIds.has(given);
  const id = isFit ? given : `call_${newId().replaceAll("-", "")}`;
  usedIds.add(id);

  return id;
}

/** What the user or the model must be told about a reply that is cut off or empty. */
function remarksOn(
  { stopReason, text }: Replied,
  lastCall: RecordOf<"call"> | undefined,
  records: StoredRecord[],
): StoredRecord[] {
  if (stopReason === "length" && lastCall) {
    const reason = "The reply reached its output limit within this call, so the tool did not run.";

    return [failedCall(lastCall.callId, reason)];
  }
  if (stopReason === "length") {
    return [{ ...warning("The reply was cut off at the model's output limit."), isCutOff: true }];
  }

  const hasSpoken =
    text || lastCall || records.some(({ type }) => type === "text" || type === "call");

  return hasSpoken ? [] : [warning("The model's reply was empty.")];
}
