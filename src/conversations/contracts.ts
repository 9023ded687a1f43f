import { z } from "zod";
import { Timestamp } from "../platform/audit.ts";
import { Id } from "../platform/ids.ts";
import { agentModes } from "./records.ts";

export const ProjectParams = z.object({ projectId: Id });
export const ConversationParams = ProjectParams.extend({ conversationId: Id });

export const ConversationSummary = z
  .object({
    projectId: Id,
    conversationId: Id,
    contextId: z.string().describe("The same as `conversationId`."),
    kind: z.literal("native"),
    relateId: z.null(),
    title: z.string(),
    latestStatus: z
      .int()
      .nullable()
      .describe("Of the last turn: 1 running or waiting, 2 completed, 3 failed, 4 interrupted."),
    executionCount: z.int().describe("The number of turns."),
    messageCount: z.int(),
    createTime: Timestamp,
    updateTime: Timestamp.describe("When the last turn began, or the title changed."),
    errorMessage: z.string().nullable(),
    extensionId: z.literal("host"),
    openToExtensions: z.boolean(),
  })
  .meta({ id: "ConversationSummary" });

export type ConversationSummary = z.output<typeof ConversationSummary>;

export const ConversationDetails = ConversationSummary.extend({
  usage: z.object({
    inputTokenCount: z.int(),
    outputTokenCount: z.int(),
    totalTokenCount: z.int(),
    cachedInputTokenCount: z.int(),
    reasoningTokenCount: z.int(),
    unsettledTurnIds: z.array(Id).describe("The open turn, which the counts leave out."),
  }),
  resumeState: z
    .object({ targetType: z.literal("agent"), targetId: Id, agentMode: z.enum(agentModes) })
    .nullable()
    .describe("The last turn's agent, and the mode that it is in now."),
}).meta({ id: "ConversationDetails" });

export type ConversationDetails = z.output<typeof ConversationDetails>;

const Properties = z.record(z.string(), z.unknown());

export const HistoryMessage = z
  .object({
    messageId: z.string(),
    role: z.enum(["user", "assistant", "system", "tool"]),
    author: z.string(),
    createdAt: Timestamp.optional(),
    contents: z.array(
      z.object({
        type: z.string(),
        content: z.unknown().optional(),
        uri: z.string().optional(),
        name: z.string().optional(),
        errorCode: z.string().optional(),
        additionalProperties: Properties.optional(),
      }),
    ),
    additionalProperties: Properties,
  })
  .meta({ id: "HistoryMessage" });

export type HistoryMessage = z.output<typeof HistoryMessage>;

const TurnState = z
  .enum(["running", "completed", "failed", "interrupted"])
  .describe("A turn that waits for a person is `running`.");

export type TurnState = z.output<typeof TurnState>;

export const HistoryPage = z
  .object({
    items: z.array(HistoryMessage).describe("Oldest first, in both directions."),
    nextCursor: z.string().nullable(),
    hasMore: z.boolean(),
    turns: z
      .array(
        z.object({
          turnId: Id,
          status: TurnState,
          input: HistoryMessage.nullable(),
          results: z.array(HistoryMessage),
          hasProcessMessages: z.boolean(),
        }),
      )
      .describe("The turns that have a message in this page."),
    activeTurn: z
      .object({ turnId: Id, cursor: z.string() })
      .nullable()
      .describe("Subscribing at this cursor goes on exactly where the newest page ends."),
    pendingInteractions: z
      .array(HistoryMessage)
      .describe("The active turn's requests that have no answer yet."),
  })
  .meta({ id: "HistoryPage" });

export const ConversationTurn = z
  .object({
    turnId: Id,
    conversationId: Id,
    status: TurnState,
    agentId: Id,
    agentType: z.literal("agent"),
    startedAt: Timestamp,
    finishedAt: Timestamp.nullable(),
    stepCount: z.int(),
    firstSequence: z.int().describe("Messages are numbered from 1 through the conversation."),
    lastSequence: z.int().nullable(),
    errorCode: z.string().nullable(),
    inputMessageId: z.string(),
    inputSummary: z.string(),
  })
  .meta({ id: "ConversationTurn" });

export type ConversationTurn = z.output<typeof ConversationTurn>;

export const ConversationExport = z
  .object({ conversation: ConversationDetails, messages: z.array(HistoryMessage) })
  .meta({ id: "ConversationExport" });
