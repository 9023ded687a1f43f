export type { Api } from "./api.ts";
export type { InteractionHandler } from "./attending.ts";
export { type Client, type ClientOptions, createClient } from "./client.ts";
export type {
  Conversation,
  ConversationOptions,
  RunOptions,
  TurnPosition,
} from "./conversation.ts";
export type { Key } from "./credentials.ts";
export { ApiError, RequestError } from "./errors.ts";
export { eventsOf, type TurnEvent } from "./events.ts";
export type { ConnectionState } from "./following.ts";
export { encodeInput, type Input } from "./input.ts";
export * from "./messages.ts";
export { ifUnchanged, type Schemas } from "./operations.ts";
export type { TurnResult } from "./result.ts";
export type { Resumed, ResumeOptions } from "./resume.ts";
export { withMessage } from "./transcript.ts";
export type { FollowOptions, Turn } from "./turn.ts";
