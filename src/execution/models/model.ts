import type { ModelOptions } from "../../agents/model-options.ts";
import type { Usage } from "../../conversations/records.ts";
import type { ProviderConnection } from "../../providers/connection.ts";

/** One model at one provider, as an agent is configured to use it. */
export interface ModelTarget {
  provider: ProviderConnection;
  /** The provider's own id of the model. */
  name: string;
  maxContextWindowTokens: number;
  maxOutputTokens: number;
  options: ModelOptions;
}

/** Streams one reply. It never waits to try again. A failure is a `ModelError`. */
export type Model = (request: ModelRequest) => Promise<ModelReply>;

export interface ModelRequest {
  /** May be empty. */
  system: string;
  /** Each call of an assistant message is followed by exactly one result. Roles may repeat. */
  messages: ModelMessage[];
  /** The characters of all files in `messages`. */
  fileLength?: number;
  tools: ToolDefinition[];
  /** The model sees `tools`, which earlier messages may refer to, but must answer in text. */
  forbidsCalls?: boolean;
  /** Sent as the provider's own structured output if that takes this schema, else left out. */
  responseSchema?: JsonSchema;
  signal: AbortSignal;
  /** Never called with empty text. */
  onDelta(kind: "text" | "reasoning", text: string): void;
}

export type JsonSchema = Record<string, unknown>;

export interface ToolDefinition {
  /** Matches `^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`, which every provider accepts. */
  name: string;
  description: string;
  /** An object schema with `properties`. */
  parameters: JsonSchema;
}

export type ModelMessage = UserMessage | AssistantMessage | ToolMessage;

export interface UserMessage {
  role: "user";
  parts: (TextPart | FilePart)[];
}

export interface TextPart {
  type: "text";
  text: string;
}

/** A JPEG, PNG, GIF or WebP image, or a PDF. */
export interface FilePart {
  type: "file";
  mediaType: string;
  name: string;
  /** Each read may load the file from storage. */
  readonly base64: string;
}

export interface AssistantMessage {
  role: "assistant";
  /** May be empty or blank. */
  text: string;
  calls: ToolCall[];
  /** Present only if the same provider endpoint and model wrote this message, and finished it. */
  replay?: Replay;
}

/** What a reply leaves for its provider to get back later, such as signed reasoning. Plain JSON. */
export type Replay = Record<string, unknown>;

export interface ToolCall {
  /** In a request: unique, and matches `^[a-zA-Z0-9_-]{1,40}$`. In a reply: as received, or "". */
  id: string;
  name: string;
  /** In a request: a JSON object. In a reply: the text as received, which may be empty or broken. */
  arguments: string;
}

interface ToolMessage {
  role: "tool";
  callId: string;
  name: string;
  /** May be empty. */
  content: string;
  isError: boolean;
}

/** The end of a reply. Its text and reasoning have gone to `onDelta`. */
export interface ModelReply {
  calls: ToolCall[];
  /** `length`: cut off at the output limit. `refusal`: declined or filtered by the provider. */
  stopReason: "end" | "length" | "refusal";
  /** Absent if the provider reported none. */
  usage?: Usage;
  /** It must not depend on the ids of `calls`, which may be replaced. Their order is kept. */
  replay?: Replay;
  status: number;
  requestId?: string;
}

export interface ModelFailure {
  /**
   * - `transient`: worth another try (429, 5xx, no connection, a stream that broke or stalled).
   * - `context`: the request is larger than the model's context window.
   * - `attachment`: the model does not take a file of the request.
   * - `schema`: the provider does not take `responseSchema`.
   * - `replay`: the provider no longer takes the reasoning that it once signed.
   * - `filtered`: the provider's content filter has refused the request or the reply.
   * - `refused`: anything else that another try would not mend.
   */
  reason: "transient" | "context" | "attachment" | "schema" | "replay" | "filtered" | "refused";
  status?: number;
  requestId?: string;
  retryAfterMs?: number;
}

/** Its message names the provider and the cause, holds no secret, and is shown to the user. */
export class ModelError extends Error {
  readonly failure: ModelFailure;

  constructor(message: string, failure: ModelFailure) {
    super(message);
    this.failure = failure;
  }
}
