// How far a job on a runner has come, as the turn's records tell it.
//
// A position is stored together with every event but a delta. Deltas are written whenever the
// coalescer sees fit, so those past the last position are counted by their characters: the runner
// sends them again, and as many characters are dropped as are stored already.

import {
  isDelta,
  type JobNote,
  ofType,
  type StoredRecord,
} from "../../../conversations/records.ts";
import type { Reply } from "../../../runners/protocol.ts";
import type { FinalAnswer } from "../json-answer.ts";

export interface Progress {
  job: JobNote;
  /** The records since the job began. */
  records: StoredRecord[];
  position: number;
  storedCharacters: number;
  stopReason?: string;
}

/** Of the turn's last job, unless an answer has been found wanting since. */
export function progressOf(all: StoredRecord[]): Progress | undefined {
  const start = all.findLastIndex(({ type }) => type === "job" || type === "nudge");
  const job = all[start];
  if (job?.type !== "job") return undefined;

  const records = all.slice(start + 1);
  const index = records.findLastIndex(({ type }) => type === "job-position");
  const { position = 0, stopReason } = ofType(records, "job-position").at(-1) ?? {};
  const deltas = records.slice(index + 1).filter(isDelta);
  const storedCharacters = deltas.reduce((sum, { text }) => sum + text.length, 0);

  return { job, records, position, storedCharacters, stopReason };
}

/** All that has been answered, by a person or in their name. Any of it may not have arrived. */
export function repliesIn(records: StoredRecord[]): Reply[] {
  return records.flatMap((record): Reply | [] => {
    if (record.type === "job-position") return record.reply ?? [];
    if (record.type !== "answer") return [];

    const { answer } = record;
    const askId = answer.interactionId;
    if (answer.kind === "tool-approval") return { askId, isApproved: answer.approved };

    const response = answer.kind === "user-input" ? answer.responseData : undefined;

    return { askId, answers: (response as Pick<Reply, "answers"> | undefined)?.answers };
  });
}

/** The agent's last message that has any text. */
export function answerIn(records: StoredRecord[]): FinalAnswer {
  const texts = ofType(records, "text");
  const messageId = texts.at(-1)?.messageId ?? "";
  const parts = texts.filter((text) => text.messageId === messageId);

  return { messageId, text: parts.map(({ text }) => text).join("") };
}
