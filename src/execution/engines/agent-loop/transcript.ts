// What the model is to know of a conversation, read from its records.

import { textIn } from "../../../conversations/input.ts";
import {
  type BlobRef,
  type InputPart,
  isDelta,
  type ModelReplyNote,
  ofType,
  type Position,
  type RecordOf,
  type StoredRecord,
} from "../../../conversations/records.ts";
import { errorCodes } from "../../../platform/errors.ts";
import type { RunningTurn } from "../engine.ts";
import type { FinalAnswer } from "../json-answer.ts";

export interface Transcript {
  /** Stands in for all that came before the passages. */
  summary?: string;
  passages: Passage[];
}

/** The unit of compaction, which therefore never parts a call from its result. */
export type Passage = UserPassage | AgentPassage;

export interface UserPassage {
  role: "user";
  position: Position;
  parts: InputPart<BlobRef>[];
  isOfFailedTurn: boolean;
}

export interface AgentPassage {
  role: "assistant";
  position: Position;
  text: string;
  calls: { call: RecordOf<"call">; result?: RecordOf<"call-result"> }[];
  replay?: ModelReplyNote["replay"];
  /** The size of the context up to here, if the provider has counted it since the last summary. */
  countedTokens?: number;
}

/** Reads back only as far as the last summary reaches, however long the conversation is. */
export function readTranscript(turn: RunningTurn): Transcript {
  const turns: Passage[][] = [];
  let compaction: RecordOf<"compaction"> | undefined;

  for (const { number, records } of newestFirst(turn)) {
    const index = records.findLastIndex(({ type }) => type === "compaction");
    turns.push(passagesOf(number, records, compaction ? records.length : index));

    const note = records[index];
    if (note?.type === "compaction") compaction ??= note;
    if (compaction && number <= compaction.keepFrom[0]) break;
  }

  const [firstTurn, firstRecord] = compaction?.keepFrom ?? [0, 0];
  const passages = turns
    .reverse()
    .flat()
    .filter(({ position: [number, index] }) => number > firstTurn || index >= firstRecord);

  return { summary: compaction?.summary, passages };
}

function* newestFirst(turn: RunningTurn): ReturnType<RunningTurn["earlierTurns"]> {
  yield { number: turn.number, records: turn.records() };

  let isRefused = false;

  for (const { number, records } of turn.earlierTurns()) {
    const [end] = ofType(records, "finished");
    const wasNeverAnswered =
      end?.status !== "completed" && end?.stepCount === 0 && !records.some(isDelta);

    // The refused text may be from a turn just before, which ended before the filter had read it.
    isRefused = end?.errorCode === errorCodes.ContentRefused || (isRefused && wasNeverAnswered);

    yield { number, records: isRefused ? [standInFor(records)] : records };
  }
}

/**
 * A provider's filter reads the whole request, and would refuse every later one that held this turn.
 * It does not say which text it means, so none is kept. The model learns only which tools ran.
 */
function standInFor(records: StoredRecord[]): StoredRecord {
  const started = new Set(ofType(records, "call-started").map(({ callId }) => callId));
  const calls = ofType(records, "call").filter(({ callId }) => started.has(callId));
  const names = [...new Set(calls.map(({ name }) => name))].join(", ");
  const effects = names && ` These tools ran in it, and may have had their effect: ${names}.`;

  return {
    type: "nudge",
    reason: "continue",
    text: `[An exchange that a content filter refused is left out here.${effects}]`,
  };
}

/** Token counts from before the record at `countFrom` include what a summary has since replaced. */
export function passagesOf(turnNumber: number, records: StoredRecord[], countFrom = 0): Passage[] {
  const last = records.at(-1);
  const isOfFailedTurn = last?.type === "finished" && last.status === "failed";
  const results = new Map(ofType(records, "call-result").map((result) => [result.callId, result]));
  // A coding agent's usage is the sum of many calls, and not the size of a context.
  const jobIds = new Set(ofType(records, "job").map(({ jobId }) => jobId));

  const passages: Passage[] = [];
  const replies = new Map<string, AgentPassage>();

  function replyOf(messageId: string, position: Position): AgentPassage {
    const known = replies.get(messageId);
    if (known) return known;

    const reply: AgentPassage = { role: "assistant", position, text: "", calls: [] };
    replies.set(messageId, reply);
    passages.push(reply);

    return reply;
  }

  for (const [index, record] of records.entries()) {
    const position: Position = [turnNumber, index];
    const reply = "messageId" in record ? replies.get(record.messageId) : undefined;

    if (record.type === "earlier" && record.role === "assistant") {
      replyOf(record.messageId, position).text = textIn(record);
    } else if (record.type === "input" || record.type === "steer" || record.type === "earlier") {
      passages.push({ role: "user", position, parts: record.parts, isOfFailedTurn });
    } else if (record.type === "nudge") {
      const parts = [{ type: "text", text: record.text } as const];
      passages.push({ role: "user", position, parts, isOfFailedTurn });
    } else if (record.type === "text") {
      replyOf(record.messageId, position).text += record.text;
    } else if (record.type === "call") {
      const result = results.get(record.callId);
      replyOf(record.messageId, position).calls.push({ call: record, result });
    } else if (record.type === "reply" && reply) {
      reply.replay = record.replay;
    } else if (
      record.type === "usage" &&
      reply &&
      index > countFrom &&
      !jobIds.has(record.messageId)
    ) {
      reply.countedTokens = record.usage.input + record.usage.output;
    }
  }

  return passages;
}

/** The agent's last word, if it has made no call and nobody has spoken to it since. */
export function finalAnswer(records: StoredRecord[]): FinalAnswer | undefined {
  let step: string | undefined;
  let text = "";
  let isWhole = false;
  let hasCalls = false;

  for (const record of records) {
    if (record.type === "request" && record.purpose === "step") {
      [step, isWhole, hasCalls] = [record.messageId, false, false];
    } else if (record.type === "text") {
      text += record.text;
    } else if (record.type === "reply" && record.messageId === step) {
      isWhole = record.stopReason !== undefined;
    } else if (record.type === "call") {
      [text, hasCalls] = ["", true];
    } else if (record.type === "steer" || (record.type === "nudge" && record.reason === "repair")) {
      [text, isWhole] = ["", false];
    }
  }

  return step && isWhole && !hasCalls ? { messageId: step, text } : undefined;
}
