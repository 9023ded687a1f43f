import { eq, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { keyPlaceholders } from "../conversations/rows.ts";

/** The rows of `budgets` that can hold for a user. */
export const ownRow = sql`scope = 'user' and id = ${keyPlaceholders.ownerId}`;
export const defaultRow = sql`scope = 'default' and id = ''`;

/** A filter that the caller may leave out. */
export function matching(column: SQLiteColumn, value: string | undefined): SQL | undefined {
  return value === undefined ? undefined : eq(column, value);
}
