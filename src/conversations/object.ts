// Everything that can be asked of a conversation. Each way in translates to these calls.

import type { Caller, Scope } from "../platform/caller.ts";
import { type Env, objectNamed } from "../platform/env.ts";
import { type Outcome, unwrap } from "../platform/outcome.ts";
import type { Offer, Session } from "../runners/protocol.ts";
import type { Answer, PermissionMode } from "./interactions.ts";
import type {
  AgentMode,
  Brief,
  EarlierMessage,
  FinalStatus,
  Input,
  TurnEvent,
  TurnRecord,
  TurnStatus,
  Usage,
} from "./records.ts";

export interface ConversationApi {
  /** Starts a turn and follows it. If `turnId` is known, it only follows that turn from its start. */
  start(request: StartRequest): Following;
  follow(request: FollowRequest): Following;
  /** `messageId` names the answer. Another one under that name changes nothing. */
  answer(turnId: string, answer: Answer, scope: Scope, messageId?: string): void;
  /** `input.messageId` is the steer's id. Repeating it changes nothing. */
  steer(turnId: string, input: Input, scope: Scope): void;
  /** Stops that turn, or else whichever is open. Gives nothing if there was none to name. */
  interrupt(turnId?: string): FinalStatus | undefined;
  /** Applies from the next turn on. */
  setMode(agentId: string, mode: AgentMode): void;
  /** Applies from the next turn on, and ends all grants. Gives the mode that is in force now. */
  setPermissionMode(mode: PermissionMode): PermissionMode;

  details(): Details;
  messages(query: MessageQuery): MessagePage;
  /** Newest first, from the last one that begins before message number `before`. */
  turns(query: { before?: number; limit: number }): TurnSummary[];
  sessions(): (AgentSession & { agentId: string })[];
  /** Lets that agent's next turn begin a new session. Gives false if there is no such session. */
  endSession(bindingId: string): boolean;

  /** Drops the history, and keeps the usage. */
  clear(): void;
  /** Stops the turn, then removes the stored data and the index rows, if those are marked. */
  erase(): void;
  /** Makes the index agree with the conversation. */
  reconcile(): void;
  backUp(): ReadableStream;
  restore(backup: ReadableStream): void;
}

export interface StartRequest {
  caller: Caller;
  traceId: string;
  turnId: string;
  /** If absent: the conversation's project, or the default one for a new conversation. */
  projectId?: string;
  agentId: string;
  input: Input;
  permissionMode: PermissionMode;
  /** The caller waits for a result, if the agent gives one, and so will answer no request. */
  resultOnly?: boolean;
  /** Nobody can be asked, so a call that needs approval is denied. */
  isUnattended?: boolean;
  /** The conversation has this one turn, is in no project, and is erased a day after it ends. */
  oneOff?: { earlier: EarlierMessage[]; brief: Brief };
  /** Makes the turn an A2A task of that context. */
  contextId?: string;
  hub?: string;
}

export interface FollowRequest {
  turnId: string;
  /** The number of the last event that the follower has. */
  cursor: number;
  /** The name of a hub to ring when a turn that waits for a person goes on. */
  hub?: string;
}

export interface Following {
  turn: TurnSummary;
  /** The conversation has a later turn. */
  isSuperseded: boolean;
  /** Unanswered requests at or below the cursor. */
  pending: TurnEvent[];
  /** `Update`s as JSON lines. If it ends before an `end`, follow again from the cursor. */
  updates: ReadableStream<Uint8Array>;
}

export interface Update {
  /** The events that come next after the cursor, or after the previous update. */
  events: TurnEvent[];
  /** Nothing follows: the turn is over, or waits for a person. */
  end?: Exclude<TurnStatus, "running">;
}

export interface TurnSummary {
  id: string;
  projectId: string;
  agentId: string;
  agentName: string;
  status: TurnStatus;
  permissionMode: PermissionMode;
  nextPermissionMode: PermissionMode;
  producesResult: boolean;
  startTime: string;
  /** When it last began or ceased to wait. */
  waitTime?: string;
  finishTime?: string;
  errorCode?: number;
  inputMessageId: string;
  inputSummary: string;
  /** Messages are numbered from 1 through the whole conversation. */
  firstMessage: number;
  /** These two are as of the turn's last pause or its end. */
  messageCount: number;
  stepCount: number;
}

export function statusTimeOf({ startTime, waitTime, finishTime }: TurnSummary): string {
  return finishTime ?? waitTime ?? startTime;
}

export interface Details {
  /** Of all finished turns. */
  usage: Usage;
  lastTurn?: TurnSummary;
  mode: AgentMode;
}

/** What a coding agent remembers of a conversation, on its runner's disk. */
export interface AgentSession extends Session {
  bindingId: string;
  createTime: string;
  agentName: string;
  runner: Pick<Offer, "name" | "workspace">;
}

export interface MessageQuery {
  direction: "newer" | "older";
  /** The number of the message to go on from, which is itself left out. */
  cursor?: number;
  limit: number;
  /** Only this turn's messages. */
  turnId?: string;
  /** Leaves each file's `data` empty. */
  omitsFiles?: boolean;
  /** Leaves out the `input` of the page's `turns`. Its `messages` stay as they are. */
  omitsTurnInputs?: boolean;
}

/** The records that make up one message of the history. */
export interface Message<Data = string> {
  number: number;
  turnId: string;
  stepIndex: number | null;
  time: string;
  records: TurnRecord<Data>[];
}

/** One snapshot: following `active` from its cursor goes on exactly where `messages` end. */
export interface MessagePage {
  /** Oldest first. */
  messages: Message[];
  hasMore: boolean;
  /** The turns that have a message in the page. */
  turns: { turn: TurnSummary; input?: Message; results: Message[]; hasProcess: boolean }[];
  active?: { turn: TurnSummary; cursor: number; pending: TurnEvent[] };
}

export interface ConversationKey {
  ownerId: string;
  conversationId: string;
}

export type Method = keyof ConversationApi;
export type ResultOf<Name extends Method> = ReturnType<ConversationApi[Name]>;

/** The one method of the Durable Object. */
export interface ConversationObject {
  call<Name extends Method>(
    method: Name,
    parameters: Parameters<ConversationApi[Name]>,
  ): Promise<Outcome<ResultOf<Name>>>;
}

/** The owner is part of the object's name, so no call can reach another user's conversation. */
export async function callConversation<Name extends Method>(
  env: Env,
  { ownerId, conversationId }: ConversationKey,
  method: Name,
  ...parameters: Parameters<ConversationApi[Name]>
): Promise<ResultOf<Name>> {
  const object = objectNamed<ConversationObject>(env.CONVERSATIONS, `${ownerId}/${conversationId}`);

  return unwrap(await object.call(method, parameters));
}

export function keyFromName(name: string): ConversationKey {
  const [ownerId = "", conversationId = ""] = name.split("/");

  return { ownerId, conversationId };
}

/** What a hub does for others. */
export interface HubObject {
  /** A turn that waited for a person has news. */
  ring(conversationId: string): Promise<void>;
  /** Closes the sockets that were opened with these credentials, or else all. */
  cutOff(credentialIds?: string[]): Promise<void>;
}

/** Enough to spread one user's load, and few enough that idle sockets share their objects. */
export const hubsPerUser = 8;

export function hubName(userId: string, index: number): string {
  return `${userId}/${index}`;
}
