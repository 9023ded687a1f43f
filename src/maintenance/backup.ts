// The database's half of a backup. The content of conversations is in their own objects.

import { getTableName } from "drizzle-orm";
import { z } from "zod";
import { credentials, desktopCodes, failures, users } from "../auth/tables.ts";
import { keepJanitorGoing } from "../conversations/erasure.ts";
import { conversations, turns } from "../conversations/tables.ts";
import { AgwException } from "../platform/errors.ts";
import { route } from "../platform/route.ts";
import { migrationNames } from "../platform/sql/migrate.ts";
import { copyOf, dropSnapshotsUpTo, hasSnapshot, takeSnapshot } from "../platform/sql/snapshots.ts";
import {
  maxPageRows,
  quoted,
  readRows,
  storedTables,
  tableNamed,
} from "../platform/sql/stored-tables.ts";
import { opens, type Sealed, sealedValuesIn, type Vault } from "../platform/vault.ts";
import { monthlyUsage, usage } from "../usage/tables.ts";

const usersTable = getTableName(users);
const usageTable = getTableName(usage);
const monthlyUsageTable = getTableName(monthlyUsage);

/**
 * These grow with every turn, so copying them would hold up the database. They are read as they
 * are, which is safe while they have no foreign key and no unique index.
 */
const liveTables: string[] = [
  getTableName(conversations),
  getTableName(turns),
  usageTable,
  monthlyUsageTable,
];

/** Which rows of a table a backup holds, if not all: it must not bring an ended login back. */
export const rowsToKeep: Record<string, string> = {
  [getTableName(credentials)]: "kind = 'key'",
  [getTableName(desktopCodes)]: "false",
  [getTableName(failures)]: "false",
};

/** Left out of a backup: whoever has a password's hash can guess at it with no limit. */
const passwordColumns = [users.passwordHash.name, users.passwordSettingHash.name];

export const TableRows = z.object({
  table: z.string(),
  columns: z.array(z.string()).min(1),
  rows: z.array(z.array(z.union([z.string(), z.number(), z.null()]))).max(maxPageRows),
});

export type TableRows = z.output<typeof TableRows>;

const Snapshot = z.int().min(0);

const beginBackup = route(
  {
    operationId: "beginBackup",
    method: "post",
    path: "/api/backup/snapshot",
    summary: "Take a snapshot of the database, for a backup to read",
    description: "It replaces any earlier one. Delete it afterwards, or it stays for a day.",
    access: "admin",
    data: z.object({
      snapshot: Snapshot,
      migrations: z.array(z.string()),
      tables: z.array(z.string()).describe("In the order in which to restore them."),
    }),
  },
  async ({ driver, env }) => {
    const tables = await storedTables(driver);
    const copied = tables.filter(({ name }) => !liveTables.includes(name));
    await keepJanitorGoing(env);

    return {
      snapshot: await takeSnapshot(driver, copied),
      migrations: migrationNames,
      // Users come first, so that nothing is restored for an id that is someone else's here.
      tables: [...new Set([usersTable, ...tables.map(({ name }) => name)])],
    };
  },
);

const endBackup = route(
  {
    operationId: "endBackup",
    method: "delete",
    path: "/api/backup/snapshot",
    summary: "Delete a snapshot of the database",
    access: "admin",
    query: z.object({ snapshot: Snapshot }),
  },
  ({ driver, query }) => dropSnapshotsUpTo(driver, query.snapshot),
);

const backUpRows = route(
  {
    operationId: "backUpRows",
    method: "get",
    path: "/api/backup/rows",
    summary: "Read a page of a snapshot's table, with all users' rows",
    description: "Secrets stay encrypted. Pass `next` as `after` until it is null.",
    access: "admin",
    query: z.object({ snapshot: Snapshot, table: z.string(), after: z.int().min(0).default(0) }),
    data: TableRows.extend({
      secretSamples: z.array(z.string()).describe("One for each root secret that the rows need."),
      next: z.int().nullable(),
    }),
    errors: ["ResourceNotFound"],
  },
  async ({ driver, vault, query: { snapshot, table: name, after } }) => {
    const table = await tableNamed(driver, name);

    if (!(await hasSnapshot(driver, snapshot))) {
      throw new AgwException(
        "ResourceNotFound",
        "The snapshot is gone: a later backup has replaced it, or it was a day old.",
      );
    }

    const columns = table.columns.filter((column) => !passwordColumns.includes(column));
    const source = { name: liveTables.includes(name) ? name : copyOf(name, snapshot), columns };
    const page = await readRows(driver, source, after, conditionFor(name, snapshot));
    const rows = page.rows.map(({ values }) => values) as TableRows["rows"];

    return {
      table: table.name,
      columns,
      rows,
      secretSamples: await sampleSecrets(vault, rows.flat().flatMap(sealedValuesIn)),
      next: page.next ?? null,
    };
  },
);

export const databaseBackupRoutes = [beginBackup, backUpRows, endBackup];

/** After a restore, the id of a user who came later than the snapshot goes to someone else. */
function conditionFor(table: string, snapshot: number): string | undefined {
  const knownUsers = `(select id from ${quoted(copyOf(usersTable, snapshot))})`;

  if (table === usageTable) return `user_id in ${knownUsers}`;
  if (table === monthlyUsageTable) return `(scope = 'key' or id in ${knownUsers})`;

  return rowsToKeep[table];
}

/** Only values that open count, so that no user's text can make a backup look unreadable. */
async function sampleSecrets(vault: Vault, values: Sealed[]): Promise<string[]> {
  const byHeader = new Map<string | undefined, string>();

  for (const value of values) {
    const [header] = value.split(".");
    if (!byHeader.has(header) && (await opens(vault, value))) byHeader.set(header, value);
  }

  return [...byHeader.values()];
}
