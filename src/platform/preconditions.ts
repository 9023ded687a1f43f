// D1 cannot read and then write within one transaction. So a write that rests on an earlier read
// goes into its batch behind a statement that fails if that read no longer holds.

import { and, eq, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import { z } from "zod";
import type { Database } from "./database.ts";
import { AgwException } from "./errors.ts";
import type { OwnedTable } from "./ownership.ts";

type AuditedTable = OwnedTable & Record<"createTime" | "updateTime", SQLiteColumn>;

/** The query of an update. AGW's clients send none, and the last of their writes wins. */
export const IfUnchanged = z.object({
  lastChangeTime: z.iso
    .datetime({ offset: true })
    .transform((time) => new Date(time).toISOString())
    .optional()
    .describe(
      "The record's `updateTime` as you read it, or its `createTime` if that was null. " +
        "The update is refused if the record has been changed since.",
    ),
});

/** The record that an update is meant for. */
export interface Edited extends z.output<typeof IfUnchanged> {
  id: string;
}

/**
 * Fails its batch with a NOT NULL constraint, which `recordChanged` explains, if the record has
 * been changed since the caller read it or if one of the conditions is false.
 */
export function failIfChanged(
  database: Database,
  table: AuditedTable,
  { id, lastChangeTime }: Edited,
  ...conditions: (SQL | undefined)[]
): BatchItem<"sqlite">[] {
  const changeTime = sql`coalesce(${table.updateTime}, ${table.createTime})`;
  const holds = and(lastChangeTime ? eq(changeTime, lastChangeTime) : undefined, ...conditions);
  if (!holds) return [];

  const isStale = and(eq(table.id, id), sql`not (${holds})`);

  return [database.update(table).set({ createTime: null }).where(isStale)];
}

export function recordChanged(what: string): AgwException {
  return new AgwException(
    "RecordChanged",
    `The ${what} has been changed meanwhile, so nothing was saved. Load it again.`,
  );
}
