import { eq, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import { failsAs } from "../platform/binding.ts";
import { KiB } from "../platform/bytes.ts";
import { type Database, inList } from "../platform/database.ts";
import type { ErrorName } from "../platform/errors.ts";
import { atMostBytes, atMostEntries, invalidField } from "../platform/fields.ts";
import { emptyId, Id } from "../platform/ids.ts";
import { type OwnedTable, ownedAmong } from "../platform/ownership.ts";
import { skills } from "../skills/tables.ts";
import { mcpServers } from "../tools/tables.ts";
import { ToolValues } from "../tools/tool-values.ts";

// What agents and projects both bring to a turn: tools, MCP servers, skills and variables.

const maxBoundIds = 1000;

// With the agent's other limits, these keep its row below the 2 MB that D1 stores.
const maxToolsBytes = 64 * KiB;
const maxVariables = 100;
const maxVariableBytes = 8 * KiB;

const IdList = z
  .array(Id)
  .max(maxBoundIds)
  .transform((ids) => [...new Set(ids)].filter((id) => id !== emptyId));

export const equipmentFields = {
  tools: ToolValues.check(atMostBytes(maxToolsBytes)).nullish(),
  mcpToolServerIds: IdList.nullish(),
  skillIds: IdList.nullish(),
  connectionIds: z.array(Id).max(0, "must be empty: this server has no connections").nullish(),
};

/** Environment variables, whose names are trimmed. A bad name fails with the given code. */
export function variablesFailingAs(kind: ErrorName): z.ZodType<Record<string, string>> {
  const namesOf = (variables: object): string[] =>
    Object.keys(variables).map((name) => name.trim());

  return z
    .record(z.string(), z.string().check(atMostBytes(maxVariableBytes)))
    .check(atMostEntries(maxVariables))
    .refine(
      (variables) => namesOf(variables).every((name) => /^[^=\0]{1,200}$/.test(name)),
      failsAs(kind, "a name must have 1 to 200 characters, and neither = nor NUL"),
    )
    .refine(
      (variables) => new Set(namesOf(variables)).size === Object.keys(variables).length,
      failsAs(kind, "a name appears twice"),
    )
    .transform((variables) =>
      Object.fromEntries(Object.entries(variables).map(([name, value]) => [name.trim(), value])),
    )
    .describe("Only stored, and kept secret. A mask keeps the stored value.");
}

const targets = [
  { field: "mcpToolServerIds", table: mcpServers, noun: "MCP server" },
  { field: "skillIds", table: skills, noun: "skill" },
] as const;

type Field = (typeof targets)[number]["field"];

/** A list replaces the bindings. Without one they stay. */
export type BoundIds = Partial<Record<Field, string[] | null>>;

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
  // biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
  const select = ({ field, table }: (typeof targets)[number]) =>
    database
      .select({
        field: sql<Field>`${field}`,
        id: table.id,
        needsRunner: (table === mcpServers
          ? sql`${mcpServers.transportType} = 'stdio'`
          : sql`0`
        ).mapWith(Boolean),
      })
      .from(table)
      .where(ownedAmong(table, ownerId, ids[field] ?? []));

  return select(targets[0]).unionAll(select(targets[1]));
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
