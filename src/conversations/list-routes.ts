import { and, desc, eq, sql } from "drizzle-orm";
import { z } from "zod";
import { precompile } from "../platform/database.ts";
import { Id } from "../platform/ids.ts";
import { pagedList } from "../platform/paged-list.ts";
import { PageQuery, pageOf } from "../platform/paging.ts";
import { route } from "../platform/route.ts";
import { conversationIdOf } from "./context-id.ts";
import { ConversationSummary, ProjectParams } from "./contracts.ts";
import { foldCase, isNotDeleted, keyPlaceholders } from "./rows.ts";
import { conversations } from "./tables.ts";
import { toSummary, toTurnState } from "./views.ts";

const isInProject = and(
  eq(conversations.ownerId, keyPlaceholders.ownerId),
  eq(conversations.projectId, sql.placeholder("projectId")),
  isNotDeleted,
);

const readConversationPage = pagedList({
  table: conversations,
  scope: isInProject,
  select: (database, which) =>
    database
      .select()
      .from(conversations)
      .where(which)
      .orderBy(desc(conversations.updateTime), desc(conversations.id)),
  toItem: toSummary,
});

const listConversations = route(
  {
    operationId: "listConversations",
    method: "get",
    path: "/api/projects/{projectId}/conversations",
    summary: "List or search a project's conversations, the last active first",
    description: "An unknown project reads as empty.",
    access: "run",
    params: ProjectParams,
    query: PageQuery.extend({ contextId: z.string().trim().max(200).optional() }),
    data: pageOf(ConversationSummary),
  },
  ({ database, caller, params, query }) => {
    const { search, contextId } = query;
    const filter = and(
      search ? sql`instr(${conversations.foldedTitle}, ${foldCase(search)}) > 0` : undefined,
      contextId ? eq(conversations.id, conversationIdOf(contextId)) : undefined,
    );

    return readConversationPage(database, query, { ...params, ownerId: caller.userId }, filter);
  },
);

export const notIdle = precompile((database) =>
  database
    .select({
      conversationId: conversations.id,
      turnId: conversations.lastTurnId,
      status: conversations.lastStatus,
    })
    .from(conversations)
    .where(
      and(
        isInProject,
        // No parameter: SQLite uses a partial index only for a condition spelled like its own.
        sql`${conversations.lastStatus} <> 'completed'`,
      ),
    ),
);

const listActivity = route(
  {
    operationId: "listConversationActivity",
    method: "get",
    path: "/api/projects/conversation-activity",
    summary: "List the conversations whose last turn is open, failed or was interrupted",
    access: "run",
    query: ProjectParams,
    data: z.object({
      items: z.array(
        z.object({
          conversationId: Id,
          turnId: Id,
          status: z.enum(["running", "failed", "interrupted"]),
        }),
      ),
    }),
  },
  async ({ database, caller, query }) => {
    const [rows] = await database.batch([notIdle({ ...query, ownerId: caller.userId })]);

    const items = rows.flatMap(({ conversationId, turnId, status: stored }) => {
      const status = stored && toTurnState(stored);

      return turnId && status && status !== "completed" ? { conversationId, turnId, status } : [];
    });

    return { items };
  },
);

export const listRoutes = [listConversations, listActivity];
