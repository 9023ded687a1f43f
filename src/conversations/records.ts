// A turn is a list of records, which only grows. Its stream, its history, the model's context and
// its state after a crash are all read from that list. This is also the stored format.

import type { Reply, RunnerAddress } from "../runners/protocol.ts";
import type { Answer, Interaction } from "./interactions.ts";

export const turnStatuses = ["running", "waiting", "completed", "failed", "interrupted"] as const;

export type TurnStatus = (typeof turnStatuses)[number];
export type FinalStatus = Exclude<TurnStatus, "running" | "waiting">;

export function isFinal(status: TurnStatus): status is FinalStatus {
  return status !== "running" && status !== "waiting";
}

export const agentModes = ["execute", "plan"] as const;

export type AgentMode = (typeof agentModes)[number];

/** Counts of tokens. Cached input is part of the input, and reasoning is part of the output. */
export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  reasoning: number;
}

/** Where a conversation keeps a large text. `length` counts its characters. */
export interface BlobRef {
  blobId: number;
  length: number;
}

/** What a user sent. A file's `data` is base64 on its way in or out, and a `BlobRef` in storage. */
export interface Input<Data = string> {
  messageId: string;
  /** The sender's own id for the message, where their protocol allows any text. */
  givenId?: string;
  author: string;
  time: string;
  parts: InputPart<Data>[];
}

export type InputPart<Data = string> =
  { type: "text"; text: string } | { type: "file"; name: string; mediaType: string; data: Data };

/** A message from before the turn, brought by a caller who keeps the history themselves. */
export interface EarlierMessage<Data = string> extends Input<Data> {
  role: "user" | "assistant";
}

/** What such a caller asks for, beyond the agent's own settings. Their turn makes no summary. */
export interface Brief {
  /** Follows the agent's system prompt. */
  instructions: string;
  /** Takes the place of the agent's. */
  responseSchema?: Record<string, unknown>;
}

export interface Todo {
  id: number;
  title: string;
  description?: string;
  isComplete: boolean;
}

export interface Delta {
  type: "text" | "reasoning";
  messageId: string;
  text: string;
}

/** What followers are sent. Events are numbered from 1 in each turn, without gaps. */
export type TurnEvent<Data = string> =
  | Delta
  | { type: "started"; messageId: string }
  | { type: "usage"; messageId: string; usage: Usage }
  | {
      type: "call";
      messageId: string;
      callId: string;
      name: string;
      arguments: string;
      /** The gateway's tool that had this name when the model called it. */
      toolId?: string;
      /** What a coding agent says that the call does. */
      title?: string;
    }
  | {
      type: "call-result";
      messageId: string;
      callId: string;
      content: string;
      isError: boolean;
      /** Only in storage: where a long result is kept. `content` is then its start and its end. */
      whole?: BlobRef;
    }
  | { type: "interaction"; messageId: string; interaction: Interaction; isSettled?: boolean }
  | { type: "answer"; messageId: string; answer: Answer }
  | ({ type: "steer" } & Input<Data>)
  | { type: "steer-delivered"; messageId: string; steerId: string; stepIndex: number }
  | ({ type: "steer-returned"; steerId: string; status: FinalStatus } & Input<Data>)
  | { type: "todos"; messageId: string; callId: string; items: Todo[] }
  | { type: "mode"; messageId: string; mode: AgentMode; toolName: string }
  | { type: "warning"; messageId: string; text: string; isCutOff?: true }
  | {
      type: "result";
      messageId: string;
      time: string;
      format: "markdown" | "json";
      text: string;
      sourceMessageId?: string;
    }
  | { type: "error"; messageId: string; code: number; text: string }
  | {
      type: "finished";
      messageId: string;
      status: FinalStatus;
      stepCount: number;
      errorCode?: number;
    };

/** What only the server reads. Notes have no number. */
export type TurnNote<Data = string> =
  | ({ type: "input" } & Input<Data>)
  | ({ type: "earlier" } & EarlierMessage<Data>)
  | ({ type: "brief" } & Brief)
  | ({ type: "steer-queued" } & Input<Data>)
  | ModelRequestNote
  | ModelReplyNote
  /** The tool may have had its effect from here on. */
  | { type: "call-started"; callId: string }
  /** A message to the model in the user's name, which the user does not see. */
  | { type: "nudge"; reason: "continue" | "repair"; text: string }
  /** For the model, `summary` stands in for every record before `keepFrom`. */
  | { type: "compaction"; summary: string; keepFrom: Position }
  /** A message to a remote agent may have reached it from here on. */
  | { type: "remote-sent" }
  | RemoteTaskNote
  | JobNote
  /** The last job's events are stored up to here. `reply` answers this one in the user's name. */
  | { type: "job-position"; position: number; reply?: Reply; stopReason?: string };

/** Work that a runner may have begun from here on: a prompt to an agent, or else that call. */
export interface JobNote {
  type: "job";
  jobId: string;
  runner: RunnerAddress;
  workspace: string;
  callId?: string;
}

/** The task in which a remote agent does this turn's work. */
export interface RemoteTaskNote {
  type: "remote-task";
  taskId: string;
  contextId: string;
  /** If the task began in an earlier turn: digests of the artifacts that it had by then. */
  shownBefore?: string[];
}

/** A record's place in its conversation: the turn's number, and the record's index in that turn. */
export type Position = [turn: number, record: number];

/** A call to a model has begun. What it streams has the same `messageId`. */
export interface ModelRequestNote {
  type: "request";
  messageId: string;
  time: string;
  purpose: "step" | "summary" | "compaction";
  model: BilledModel;
  /** Charged if the call ends without reported usage. */
  estimatedInput: number;
}

export interface BilledModel {
  name: string;
  providerId: string;
  /** Per million tokens. */
  prices: Omit<Usage, "reasoning">;
}

/** The call has ended. `stopReason` is absent if it ended without a whole reply. */
export interface ModelReplyNote {
  type: "reply";
  messageId: string;
  stopReason?: "end" | "length" | "refusal";
  /** What the model named by `key` wants back in later requests, such as signed reasoning. */
  replay?: { key: string; value: Record<string, unknown> };
  timing?: CallTiming;
}

export interface CallTiming {
  firstTokenMs?: number;
  durationMs: number;
  retries: number;
  providerStatus?: number;
  providerRequestId?: string;
}

export type TurnRecord<Data = string> = TurnEvent<Data> | TurnNote<Data>;

export type StoredRecord = TurnRecord<BlobRef>;

export type RecordOf<Type extends StoredRecord["type"]> = StoredRecord & { type: Type };

const noteTypes: Record<TurnNote["type"], true> = {
  input: true,
  earlier: true,
  brief: true,
  "steer-queued": true,
  request: true,
  reply: true,
  "call-started": true,
  nudge: true,
  compaction: true,
  "remote-sent": true,
  "remote-task": true,
  job: true,
  "job-position": true,
};

export function isEvent<Data>(record: TurnRecord<Data>): record is TurnEvent<Data> {
  return !(record.type in noteTypes);
}

export function isDelta<Data>(record: TurnRecord<Data>): record is Delta {
  return record.type === "text" || record.type === "reasoning";
}

export function ofType<Type extends StoredRecord["type"]>(
  records: readonly StoredRecord[],
  type: Type,
): RecordOf<Type>[] {
  return records.filter((record): record is RecordOf<Type> => record.type === type);
}
