// What the queries on the index of conversations have in common.

import { and, eq, isNull, type Placeholder, type SQL, sql } from "drizzle-orm";
import { conversations, turns } from "./tables.ts";

type Key = Record<"ownerId" | "conversationId", string | Placeholder>;

/** For precompiled queries, whose values then include a `ConversationKey`. */
export const keyPlaceholders: Key = {
  ownerId: sql.placeholder("ownerId"),
  conversationId: sql.placeholder("conversationId"),
};

export function isConversation({ ownerId, conversationId }: Key): SQL | undefined {
  return and(eq(conversations.ownerId, ownerId), eq(conversations.id, conversationId));
}

export function isTurnOf({ ownerId, conversationId }: Key): SQL | undefined {
  return and(eq(turns.ownerId, ownerId), eq(turns.conversationId, conversationId));
}

/** The project of a one-off conversation, which therefore shows in no list. */
export const noProject = "";

// No parameter: SQLite uses a partial index only for a condition spelled like the index's own.
export const isOneOff = sql`${conversations.projectId} = ''`;

export const isNotDeleted = isNull(conversations.deleteTime);

/** Upper case, since that has one form of the Greek sigma and spells ß as SS. */
export function foldCase(text: string): string {
  return text.normalize("NFKC").toUpperCase();
}
