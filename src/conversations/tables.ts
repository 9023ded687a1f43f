import { sql } from "drizzle-orm";
import { index, integer, primaryKey, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { turnStatuses } from "./records.ts";

// The index. A conversation's own object is the source of truth, and these rows follow it.

export const conversations = sqliteTable(
  "conversations",
  {
    ownerId: text("owner_id").notNull(),
    id: text("id").notNull(),
    /** No foreign key: the row must outlive its project until the object is erased. */
    projectId: text("project_id").notNull(),
    title: text("title").notNull(),
    /** For searching in any letter case: SQLite folds only ASCII itself. */
    foldedTitle: text("folded_title").notNull(),
    createTime: text("create_time").notNull(),
    updateTime: text("update_time").notNull(),
    lastTurnId: text("last_turn_id"),
    lastStatus: text("last_status", { enum: turnStatuses }),
    errorMessage: text("error_message"),
    turnCount: integer("turn_count").notNull(),
    messageCount: integer("message_count").notNull(),
    /** Set on deletion. From then on the conversation is missing, and waits to be erased. */
    deleteTime: text("delete_time"),
  },
  (table) => [
    primaryKey({ columns: [table.ownerId, table.id] }),
    index("conversations_by_activity")
      .on(table.ownerId, table.projectId, table.updateTime, table.id)
      .where(sql`delete_time is null`),
    index("conversations_running").on(table.ownerId, table.id).where(sql`last_status = 'running'`),
    index("conversations_not_idle")
      .on(table.ownerId, table.projectId)
      .where(sql`last_status <> 'completed' and delete_time is null`),
    index("conversations_one_off")
      .on(table.updateTime)
      .where(sql`project_id = '' and delete_time is null`),
    index("conversations_to_erase").on(table.deleteTime).where(sql`delete_time is not null`),
  ],
);

export type ConversationRow = typeof conversations.$inferSelect;

/** Figures about each turn. Never its content. */
export const turns = sqliteTable(
  "turns",
  {
    ownerId: text("owner_id").notNull(),
    conversationId: text("conversation_id").notNull(),
    id: text("id").notNull(),
    agentId: text("agent_id").notNull(),
    credentialId: text("credential_id").notNull(),
    traceId: text("trace_id").notNull(),
    status: text("status", { enum: turnStatuses }).notNull(),
    startTime: text("start_time").notNull(),
    finishTime: text("finish_time"),
    errorCode: integer("error_code"),
    /** The key that pays, as in `usage`. */
    keyId: text("key_id").notNull(),
    /** A JSON array of the `ModelCall`s that have been charged. */
    calls: text("calls").notNull(),
    /** Only for a turn that is an A2A task: its caller's name for the conversation. */
    contextId: text("context_id"),
    /** When `status` last changed. */
    statusTime: text("status_time").notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.ownerId, table.conversationId, table.id] }),
    index("tasks_by_id").on(table.ownerId, table.id).where(sql`context_id is not null`),
    index("tasks_by_change")
      .on(table.ownerId, table.statusTime, table.id)
      .where(sql`context_id is not null`),
  ],
);
