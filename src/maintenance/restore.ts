// Writes the database's half of a backup back.

import { and, type Column, getTableName } from "drizzle-orm";
import { z } from "zod";
import { credentials, users } from "../auth/tables.ts";
import { roundIntervalMs, wakeJanitor } from "../conversations/erasure.ts";
import { bind } from "../platform/binding.ts";
import { MiB } from "../platform/bytes.ts";
import { administratorId, requireAdministrator } from "../platform/caller.ts";
import { type Database, inList } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { parseJson } from "../platform/json.ts";
import { route } from "../platform/route.ts";
import { type Driver, type Statement, statement } from "../platform/sql/drivers.ts";
import { migrationNames } from "../platform/sql/migrate.ts";
import {
  quoted,
  type StoredTable,
  storedTables,
  tableNamed,
} from "../platform/sql/stored-tables.ts";
import { opens, type Sealed } from "../platform/vault.ts";
import { explain } from "../platform/writes.ts";
import { projects } from "../projects/tables.ts";
import { skillFiles, skills } from "../skills/tables.ts";
import { rowsToKeep, TableRows } from "./backup.ts";

/** A page's 1 MiB and one row of 2 MB, even if JSON spells each byte with six. */
const maxUploadBytes = 20 * MiB;

/** D1 binds at most 100 parameters. */
const maxParameters = 100;

const usersTable = getTableName(users);

/** Which rows show that a gateway is in use, if not all: a first sign-in makes the others. */
const rowsInUse: Record<string, string> = {
  ...rowsToKeep,
  [getTableName(credentials)]: "false",
  [usersTable]: `id <> '${administratorId}'`,
  [getTableName(projects)]: "not is_built_in",
};

const checkBackup = route(
  {
    operationId: "checkBackup",
    method: "post",
    path: "/api/backup/check",
    summary: "Check that a backup can be restored here",
    description: "Changes nothing.",
    access: "admin",
    body: z
      .object({ migrations: z.array(z.string()), secretSamples: z.array(z.string()).max(10) })
      .meta({ example: { migrations: ["0000_initial"], secretSamples: [] } }),
    data: z.object({ tablesInUse: z.array(z.string()).describe("None on a new gateway.") }),
  },
  async ({ driver, vault, body }) => {
    if (body.migrations.some((name) => !migrationNames.includes(name))) {
      throw new AgwException("InvalidParam", "The backup is from a later version. Upgrade first.");
    }

    const opened = await Promise.all(
      body.secretSamples.map((text) => opens(vault, text as Sealed)),
    );
    if (opened.includes(false)) {
      throw new AgwException(
        "InvalidParam",
        "The backup's secrets were encrypted with another AGW_SECRET. " +
          "Set this gateway's AGW_PREVIOUS_SECRET to that value.",
      );
    }

    return { tablesInUse: await tablesInUse(driver) };
  },
);

const restoreRows = route(
  {
    operationId: "restoreRows",
    method: "put",
    path: "/api/backup/rows",
    summary: "Write a page of a table back",
    description:
      "A row replaces the one with its key. This can create API keys, so it takes an " +
      "administrator's login, never a key.",
    access: "login",
    body: z.object({ page: z.file().describe("JSON with `table`, `columns` and `rows`.") }),
    maxFormBytes: maxUploadBytes,
    errors: ["AdministratorRequired", "ResourceNotFound"],
  },
  async ({ driver, database, env, caller, body }) => {
    requireAdministrator(caller);

    const page = bind(TableRows, parseJson(await (body.page as File).text(), "The page"));
    const statements = upsertsOf(await tableNamed(driver, page.table), page);
    if (statements.length === 0) return;
    if (page.table === usersTable) await refuseOtherIdentities(database, page);

    const refusal = (problem: string) => (): AgwException =>
      invalidField("page", `a row of ${page.table} ${problem}`);

    await driver([...roomFor(database, page), ...statements]).catch(
      explain({
        UNIQUE: refusal("has the name or place of a newer record here. Rename or delete that one"),
        "FOREIGN KEY": refusal("refers to a missing record"),
        "NOT NULL": refusal("lacks a value"),
      }),
    );

    // Retention begins with the janitor's first round. One now would drop the rows of running
    // conversations, whose content is not back yet.
    if (page.table === getTableName(projects)) await wakeJanitor(env, roundIntervalMs);
  },
);

export const restoreRoutes = [checkBackup, restoreRows];

async function tablesInUse(driver: Driver): Promise<string[]> {
  const names = (await storedTables(driver)).map(({ name }) => name);

  const results = await driver(
    names.map((name) =>
      statement(`select rowid from ${quoted(name)} where ${rowsInUse[name] ?? "true"} limit 1`),
    ),
  );

  return names.filter((_name, index) => results[index]?.length);
}

/** Each gateway numbers its own users. Under one id, two people would get each other's data. */
async function refuseOtherIdentities(database: Database, page: TableRows): Promise<void> {
  const given = new Map(page.rows.map((row) => [String(cellOf(page, row, users.id)), row]));
  const stored = await database
    .select()
    .from(users)
    .where(inList(users.id, [...given.keys()]));

  for (const { id, issuer, subject } of stored) {
    const row = given.get(id) ?? [];

    if (
      cellOf(page, row, users.issuer) !== issuer ||
      cellOf(page, row, users.subject) !== subject
    ) {
      throw new AgwException(
        "InvalidParam",
        `User ${id} of the backup is someone else here. Restore into a new gateway.`,
      );
    }
  }
}

/** What must give way to a page's rows, although it has other keys than they have. */
function roomFor(database: Database, page: TableRows): Statement[] {
  const valuesOf = (column: Column): string[] =>
    page.rows.map((row) => String(cellOf(page, row, column)));

  // A piece of a later, longer file would be taken for the end of the restored one.
  if (page.table === getTableName(skills)) {
    return [
      database
        .delete(skillFiles)
        .where(inList(skillFiles.skillId, valuesOf(skills.id)))
        .toSQL(),
    ];
  }

  // A key that was made here keeps working and keeps its name, but no longer has it to itself.
  if (page.table === getTableName(credentials)) {
    const { foldedName, userId } = credentials;
    const mayClash = and(
      inList(userId, valuesOf(userId)),
      inList(foldedName, valuesOf(foldedName)),
    );

    return [database.update(credentials).set({ foldedName: null }).where(mayClash).toSQL()];
  }

  return [];
}

function cellOf({ columns }: TableRows, row: unknown[], { name }: Column): unknown {
  return row[columns.indexOf(name)];
}

function upsertsOf(table: StoredTable, { columns, rows }: TableRows): Statement[] {
  const known = table.columns.filter((column) => columns.includes(column));

  if (known.length !== columns.length || rows.some((row) => row.length !== columns.length)) {
    throw invalidField("page", `does not have the columns of ${table.name}`);
  }

  const names = columns.map(quoted);
  const placeholders = `(${names.map(() => "?")})`;
  const replacement = `on conflict (${table.primaryKey.map(quoted)})
    do update set ${names.map((name) => `${name} = excluded.${name}`)}`;

  const rowsEach = Math.floor(maxParameters / columns.length);

  return Array.from({ length: Math.ceil(rows.length / rowsEach) }, (_, index) => {
    const some = rows.slice(index * rowsEach, (index + 1) * rowsEach);
    const values = some.map(() => placeholders);

    return {
      sql: `insert into ${quoted(table.name)} (${names}) values ${values} ${replacement}`,
      params: some.flat(),
    };
  });
}
