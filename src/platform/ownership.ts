import { and, eq, type Placeholder, type SQL, sql } from "drizzle-orm";
import type { SQLiteColumn, SQLiteTable } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import { type Database, inList } from "./database.ts";
import { notFound } from "./errors.ts";
import { Id } from "./ids.ts";

export type OwnedTable = SQLiteTable & { id: SQLiteColumn; ownerId: SQLiteColumn };

/** The parameters of a path that ends in `{id}`. */
export const IdParams = z.object({ id: Id });

/** Matches the record with this id, unless it is someone else's. */
export function owned(
  table: OwnedTable,
  ownerId: string | Placeholder,
  id: string | Placeholder,
): SQL | undefined {
  return and(eq(table.id, id), eq(table.ownerId, ownerId));
}

/** Matches those of the records that are the owner's. */
export function ownedAmong(table: OwnedTable, ownerId: string, ids: readonly string[]): SQL {
  // The plus keeps SQLite from the owner's index, through which it would read all of their records.
  return sql`(${inList(table.id, ids)} and +${table.ownerId} = ${ownerId})`;
}

/** The row that a query by id has found. */
export function found<Row>([row]: Row[], what: string): Row {
  if (!row) throw notFound(what);

  return row;
}

export async function deleteOwned(
  database: Database,
  table: OwnedTable,
  ownerId: string,
  id: string,
  what: string,
): Promise<void> {
  const which = owned(table, ownerId, id);

  found(await database.delete(table).where(which).returning({ id: table.id }), what);
}
