// What the gateway and a runner say to each other, as one JSON text per WebSocket message. The
// runner imports this file and nothing else of the server.
//
// The gateway asks, and the runner answers. A job's events are numbered from 1, and the runner keeps
// each until a `follow` names a position at or past it. So one command starts a job, resumes it
// after any break, acknowledges what is stored and delivers answers, and repeating it does no harm.

import { z } from "zod";

export const protocolVersion = 1;

export const runnerPath = "/api/hubs/runner";

/** The platform answers these itself, so that an idle socket's object can hibernate. */
export const ping = "ping";
export const pong = "pong";
export const pingIntervalMs = 20_000;

/** The gateway will not have this runner, and the close's reason says why. Trying again is no use. */
export const dismissedCode = 4000;

/** The runner has stopped, with all its jobs. */
export const quitCode = 4001;

/** An offer is stored as one value, which holds 2 MB. */
export const maxOfferBytes = 1024 * 1024;

/** Of a runner, or of an agent or MCP server on it. */
export const Name = z.string().trim().min(1).max(200);

export function isSameName(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

const JsonObject = z.record(z.string(), z.unknown());

const OfferedTool = z.object({
  name: z.string(),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: z.looseObject({ type: z.literal("object") }),
  annotations: z.object({ readOnlyHint: z.boolean(), idempotentHint: z.boolean() }).partial(),
});

/** All that a runner's owner allows. The gateway picks from it by name. */
export const Offer = z.object({
  name: Name,
  /** New for each process. Jobs end with their process, so no other may be asked for them. */
  instanceId: z.uuid(),
  version: z.string().max(100),
  workspace: z.string().max(4096),
  agents: z.array(Name),
  mcpServers: z.array(
    z.object({ name: Name, tools: z.array(OfferedTool), problem: z.string().optional() }),
  ),
  allowsFullAccess: z.boolean(),
  allowsProviders: z.boolean(),
});

export type Offer = z.output<typeof Offer>;

/** One process of a runner. */
export type RunnerAddress = Pick<Offer, "name" | "instanceId">;

/** An agent's own session. The runner seals it, and resumes none that it has not sealed. */
const Session = z.object({ id: z.string().max(1000), seal: z.string().max(100) });

export type Session = z.output<typeof Session>;

const Provider = z.object({
  providerType: z.enum(["Anthropic", "OpenAIResponses", "OpenAIChatCompletions"]),
  endpoint: z.url({ protocol: /^https?$/ }),
  apiKey: z.string().optional(),
  headers: z.record(z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/), z.string().regex(/^[^\0\r\n]*$/)),
  model: z.string(),
  maxContextWindowTokens: z.int(),
  maxOutputTokens: z.int(),
});

export type Provider = z.output<typeof Provider>;

const PromptPart = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("file"), name: z.string(), mediaType: z.string(), data: z.string() }),
]);

export type PromptPart = z.output<typeof PromptPart>;

const PromptWork = z.object({
  type: z.literal("prompt"),
  agent: Name,
  parts: z.array(PromptPart),
  session: Session.optional(),
  provider: Provider.optional(),
  isFullAccess: z.boolean(),
  isPlanning: z.boolean(),
});

export type PromptWork = z.output<typeof PromptWork>;

const CallWork = z.object({
  type: z.literal("call"),
  server: Name,
  tool: z.string(),
  arguments: JsonObject,
  isFullAccess: z.boolean(),
});

export type CallWork = z.output<typeof CallWork>;

export type Work = PromptWork | CallWork;

/** `answers` are by the text of their question, and absent if none were given. */
const Reply = z.object({
  askId: z.string(),
  isApproved: z.boolean().optional(),
  answers: z.record(z.string(), z.string()).optional(),
});

export type Reply = z.output<typeof Reply>;

const Follow = z.object({
  type: z.literal("follow"),
  /** Tells the answers to this command from late ones to an earlier command. */
  followId: z.string(),
  jobId: z.string(),
  /** The gateway has stored this many events. */
  after: z.int().min(0),
  replies: z.array(Reply),
  /** Started unless the runner knows the job, or knew it. */
  work: z.discriminatedUnion("type", [PromptWork, CallWork]).optional(),
});

export type Follow = z.output<typeof Follow>;

export const GatewayMessage = z.discriminatedUnion("type", [
  z.object({ type: z.literal("welcome") }),
  Follow,
  /** Stops the jobs if they still run, and forgets their events. */
  z.object({ type: z.literal("end"), jobIds: z.array(z.string()) }),
]);

export type GatewayMessage = z.output<typeof GatewayMessage>;

const failureKinds = [
  "RunnerRefused",
  "RunnerUnavailable",
  "AgentNotInstalled",
  "AgentStartFailed",
  "AgentNeedsLogin",
  "AgentRequestFailed",
  "AgentTimedOut",
  "McpRequestFailed",
] as const;

export type FailureKind = (typeof failureKinds)[number];

const Count = z.int().min(0);
const CallId = z.string().max(100);
const delta = { messageId: z.uuid(), text: z.string().min(1) };

export const JobEvent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), ...delta }),
  z.object({ type: z.literal("reasoning"), ...delta }),
  z.object({
    type: z.literal("call"),
    messageId: z.uuid(),
    callId: CallId,
    name: z.string(),
    title: z.string(),
    arguments: z.string(),
  }),
  z.object({
    type: z.literal("call-result"),
    callId: CallId,
    content: z.string(),
    isError: z.boolean(),
  }),
  z.object({
    type: z.literal("plan"),
    items: z.array(z.object({ title: z.string(), isComplete: z.boolean() })),
  }),
  z.object({ type: z.literal("warning"), text: z.string() }),
  z.object({ type: z.literal("session"), session: Session }),
  z.object({
    type: z.literal("approval"),
    askId: z.uuid(),
    callId: CallId,
    name: z.string(),
    title: z.string(),
    arguments: JsonObject,
  }),
  z.object({ type: z.literal("questions"), askId: z.uuid(), callId: CallId, questions: z.json() }),
  /** The agent has answered the prompt. */
  z.object({
    type: z.literal("stopped"),
    stopReason: z.string().max(100),
    usage: z
      .object({
        input: Count,
        output: Count,
        cacheRead: Count,
        cacheWrite: Count,
        reasoning: Count,
      })
      .optional(),
  }),
  /** An MCP server has answered the call. */
  z.object({ type: z.literal("returned"), result: JsonObject }),
  z.object({ type: z.literal("failed"), kind: z.enum(failureKinds), message: z.string() }),
]);

export type JobEvent = z.output<typeof JobEvent>;

export type EventOf<Type extends JobEvent["type"]> = JobEvent & { type: Type };

export const RunnerMessage = z.discriminatedUnion("type", [
  /** The first message, and again whenever the offer changes. */
  z.object({ type: z.literal("offer"), offer: Offer }),
  z.object({ type: z.literal("load"), runningJobs: Count }),
  /**
   * The next events of a `follow`. The last batch ends with a request for a person, with the job's
   * end, or at about 1 MiB, so that a fast job cannot fill the gateway's memory.
   */
  z.object({
    type: z.literal("events"),
    followId: z.string(),
    events: z.array(JobEvent),
    isLast: z.boolean(),
  }),
  z.object({ type: z.literal("ended"), jobIds: z.array(z.string()) }),
]);

export type RunnerMessage = z.output<typeof RunnerMessage>;

export type Batch = Extract<RunnerMessage, { type: "events" }>;

/** Gives nothing if the text is no such message. */
export function readMessage<Message>(
  schema: z.ZodType<Message>,
  text: string,
): Message | undefined {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
