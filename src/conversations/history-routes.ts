import { z } from "zod";
import { apiResultOf, streamedSuccessResponse } from "../platform/envelope.ts";
import { notFound } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { pageSizeOf } from "../platform/paging.ts";
import { route } from "../platform/route.ts";
import {
  ConversationDetails,
  ConversationParams,
  ConversationTurn,
  HistoryMessage,
  HistoryPage,
} from "./contracts.ts";
import { findConversation } from "./lookup.ts";
import { callConversation } from "./object.ts";
import {
  toAgwMessages,
  toDetails,
  toNumberedMessages,
  toTurn,
  toTurnState,
  toWholeMessage,
} from "./views.ts";
import { readWholeHistory } from "./whole-history.ts";

const getConversation = route(
  {
    operationId: "getConversation",
    method: "get",
    path: "/api/projects/{projectId}/conversations/{conversationId}",
    summary: "Get a conversation, with its usage and its last agent",
    access: "run",
    params: ConversationParams,
    data: ConversationDetails,
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, caller, params }) => {
    const { key, row } = await findConversation(database, caller, params);

    return toDetails(row, await callConversation(env, key, "details"));
  },
);

const listMessages = route(
  {
    operationId: "listConversationMessages",
    method: "get",
    path: "/api/projects/{projectId}/conversations/{conversationId}/messages",
    summary: "Read a page of a conversation's messages",
    description:
      "Without a cursor, `newer` starts at the first message and `older` at the last. " +
      "A page of large messages holds fewer than `pageSize`, so go by `hasMore`.",
    access: "run",
    params: ConversationParams,
    query: z.object({
      direction: z.enum(["newer", "older"]).default("newer"),
      cursor: z
        .string()
        .trim()
        .regex(/^[1-9]\d{0,14}$/, "must be the nextCursor of a page")
        .optional(),
      pageSize: pageSizeOf(50),
      turnInputs: z
        .boolean()
        .default(true)
        .describe(
          "False makes each `turns[].input` null, so that an input's files come only once.",
        ),
    }),
    data: HistoryPage,
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, caller, params, query }) => {
    const { direction, cursor, pageSize, turnInputs } = query;
    const { conversationId } = params;
    const { key } = await findConversation(database, caller, params);

    const page = await callConversation(env, key, "messages", {
      direction,
      cursor: cursor ? Number(cursor) : undefined,
      limit: pageSize,
      omitsTurnInputs: !turnInputs,
    });
    const { messages, hasMore, active } = page;

    return {
      items: toNumberedMessages(conversationId, page).map(({ message }) => message),
      nextCursor: hasMore ? String(messages.at(direction === "newer" ? -1 : 0)?.number) : null,
      hasMore,
      turns: page.turns.map(({ turn, input, results, hasProcess }) => ({
        turnId: turn.id,
        status: toTurnState(turn.status),
        input: input ? toWholeMessage(conversationId, turn, input) : null,
        results: results.map((result) => toWholeMessage(conversationId, turn, result)),
        hasProcessMessages: hasProcess,
      })),
      activeTurn: active ? { turnId: active.turn.id, cursor: String(active.cursor) } : null,
      pendingInteractions: active ? toAgwMessages(conversationId, active.turn, active.pending) : [],
    };
  },
);

const listTurns = route(
  {
    operationId: "listConversationTurns",
    method: "get",
    path: "/api/projects/conversation-turns",
    summary: "List a conversation's turns, newest first",
    access: "run",
    query: z
      .object({
        conversationId: Id,
        limit: pageSizeOf(20),
        beforeSequence: z.int().min(0).optional(),
        beforeTurnId: Id.optional(),
      })
      .refine(
        (query) => (query.beforeSequence === undefined) === (query.beforeTurnId === undefined),
        {
          path: ["beforeSequence"],
          error: "must be given together with beforeTurnId",
        },
      ),
    data: z.object({
      items: z.array(ConversationTurn),
      nextBeforeSequence: z.int().nullable(),
      nextBeforeTurnId: Id.nullable(),
      hasMore: z.boolean(),
    }),
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, caller, query }) => {
    const { conversationId, limit, beforeSequence: before } = query;
    const { key } = await findConversation(database, caller, query);

    const turns = await callConversation(env, key, "turns", { before, limit: limit + 1 });
    const hasMore = turns.length > limit;
    const next = hasMore ? turns[limit - 1] : undefined;

    return {
      items: turns.slice(0, limit).map((turn) => toTurn(conversationId, turn)),
      nextBeforeSequence: next?.firstMessage ?? null,
      nextBeforeTurnId: next?.id ?? null,
      hasMore,
    };
  },
);

const TurnMessages = z.object({
  turnId: Id,
  items: z.array(
    z.object({ sequence: z.int(), stepIndex: z.int().nullable(), message: HistoryMessage }),
  ),
});

const listTurnMessages = route(
  {
    operationId: "listConversationTurnMessages",
    method: "get",
    path: "/api/projects/conversation-turn-messages",
    summary: "Read all messages of one turn",
    access: "run",
    query: z.object({ conversationId: Id, turnId: Id }),
    responses: {
      200: {
        description: "Success.",
        content: { "application/json": { schema: apiResultOf(TurnMessages) } },
      },
    },
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, caller, query }) => {
    const { turnId } = query;
    const { key } = await findConversation(database, caller, query);

    const pages = readWholeHistory(env, key, turnId);
    let page = await pages.next();
    if (page.done || page.value.length === 0) throw notFound("turn");

    // A turn's tool results may be larger together than an isolate's memory.
    async function* write(): AsyncGenerator<string> {
      let separator = "";
      yield `{"turnId":"${turnId}","items":[`;

      for (; !page.done; page = await pages.next()) {
        if (page.value.length === 0) continue;

        yield separator + page.value.map((item) => JSON.stringify(item)).join();
        separator = ",";
      }

      yield "]}";
    }

    return streamedSuccessResponse(write());
  },
);

export const historyRoutes = [getConversation, listMessages, listTurns, listTurnMessages];
