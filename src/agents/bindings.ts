// The MCP servers and skills that are bound to an agent or a project.

import { eq, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { type Database, inList } from "../platform/database.ts";
import { invalidField } from "../platform/fields.ts";
import type { OwnedTable } from "../platform/ownership.ts";
import { ownedAmong } from "../platform/ownership.ts";
import { skills } from "../skills/tables.ts";
import { mcpServers } from "../tools/tables.ts";

const targets = [
  { field: "mcpToolServerIds", table: mcpServers, noun: "MCP server" },
  { field: "skillIds", table: skills, noun: "skill" },
] as const;

type Field = (typeof targets)[number]["field"];

/** A list replaces the bindings. Without one they stay. */
type BoundIds = Partial<Record<Field, string[] | null>>;

/** The two columns of a table of bindings, in the table's own order. */
interface Binding {
  holderId: SQLiteColumn;
  targetId: SQLiteColumn;
}

/** The table of agents or of projects, with the tables that bind things to it. */
export interface Holder extends Record<Field, Binding> {
  table: OwnedTable;
}

/** Columns to select beside the holder's own. */
export function boundIdColumns(holder: Holder): Record<Field, SQL<string[]>> {
  const idsOf = ({ holderId, targetId }: Binding): SQL<string[]> =>
    linkedIds(targetId, holderId, holder.table.id);

  return { mcpToolServerIds: idsOf(holder.mcpToolServerIds), skillIds: idsOf(holder.skillIds) };
}

/** From a table of bindings, the `wanted` ids of the rows whose `key` is the outer query's `id`. */
export function linkedIds(
  wanted: SQLiteColumn,
  key: SQLiteColumn,
  id: SQLiteColumn,
): SQL<string[]> {
  return sql`(select json_group_array(${wanted}) from ${key.table} where ${eq(key, id)})`.mapWith(
    (json): string[] => JSON.parse(json),
  );
}

/** Which of the ids are the owner's. Hand the result to `requireBindable`. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectBindable(database: Database, ownerId: string, ids: BoundIds) {
  const ownServers = database
    .select({
      field: sql<Field>`'mcpToolServerIds'`.as("field"),
      id: mcpServers.id,
      needsRunner: eq(mcpServers.transportType, "stdio").mapWith(Boolean),
    })
    .from(mcpServers)
    .where(ownedAmong(mcpServers, ownerId, ids.mcpToolServerIds ?? []));

  const ownSkills = database
    .select({
      field: sql<Field>`'skillIds'`.as("field"),
      id: skills.id,
      needsRunner: sql`false`.mapWith(Boolean),
    })
    .from(skills)
    .where(ownedAmong(skills, ownerId, ids.skillIds ?? []));

  return ownServers.unionAll(ownSkills);
}

export function requireBindable(ids: BoundIds, bindable: { field: Field; id: string }[]): void {
  for (const { field, noun } of targets) {
    const known = new Set(bindable.filter((row) => row.field === field).map(({ id }) => id));
    const unknown = ids[field]?.find((id) => !known.has(id));

    if (unknown) throw invalidField(field, `there is no ${noun} ${unknown}`);
  }
}

/**
 * Replaces bindings with ids that `requireBindable` has passed. What has been deleted since is
 * left out, just as if the delete had come second.
 */
export function replaceBindings(
  database: Database,
  holder: Holder,
  id: string,
  ids: BoundIds,
): BatchItem<"sqlite">[] {
  return targets.flatMap(({ field, table }) => {
    const { holderId } = holder[field];
    const wanted = ids[field];
    if (!wanted) return [];

    const clear = database.delete(holderId.table).where(eq(holderId, id));
    if (wanted.length === 0) return [clear];

    const pairs = database
      .select({ holderId: holder.table.id, targetId: table.id })
      .from(holder.table)
      .innerJoin(table, inList(table.id, wanted))
      .where(eq(holder.table.id, id));

    return [clear, database.insert(holderId.table).select(pairs.getSQL())];
  });
}
