// The database as SQLite describes it, for work that must cover every table, future ones too.

import { MiB } from "../bytes.ts";
import { notFound } from "../errors.ts";
import { type Driver, type Rows, statement } from "./drivers.ts";

export interface StoredTable {
  name: string;
  /** Without generated ones. */
  columns: string[];
  primaryKey: string[];
  /** The tables that it refers to. */
  parents: string[];
}

export interface RowPage {
  rows: { rowid: number; values: unknown[] }[];
  /** Where the next page starts. Absent if this one is empty. */
  next?: number;
}

export const maxPageRows = 1000;
const maxPageBytes = 1 * MiB;

/** Not snapshots, nor the tables of SQLite, D1 and libSQL, which D1 does not let a Worker read. */
const ownTables = `
  select name from sqlite_master
  where type = 'table' and name <> 'applied_migrations'
    and name not glob 'sqlite_*' and name not glob '_*' and name not glob 'libsql_*'`;

// Only a new version of the Worker brings new tables.
let known: StoredTable[] | undefined;

/** Each table comes after those that it refers to. */
export async function storedTables(driver: Driver): Promise<StoredTable[]> {
  known ??= parentsFirst(await describeTables(driver));

  return known;
}

export async function tableNamed(driver: Driver, name: string): Promise<StoredTable> {
  const table = (await storedTables(driver)).find((stored) => stored.name === name);
  if (!table) throw notFound("table");

  return table;
}

export function quoted(name: string): string {
  return `"${name}"`;
}

/** The rows after a rowid that meet an SQL condition: about 1 MiB of them, and at least one. */
export async function readRows(
  driver: Driver,
  { name, columns }: Pick<StoredTable, "name" | "columns">,
  after: number,
  condition = "true",
): Promise<RowPage> {
  const size = columns.map((column) => `ifnull(octet_length(${quoted(column)}), 0)`).join(" + ");

  const sql = `select rowid, ${columns.map(quoted).join(", ")} from ${quoted(name)}
    where rowid in (
      select place from (
        select place, sum(bytes) over (order by place) - bytes as earlier_bytes from (
          select rowid as place, ${size} as bytes from ${quoted(name)}
          where rowid > ? and (${condition}) order by rowid limit ${maxPageRows}
        )
      ) where earlier_bytes < ${maxPageBytes}
    ) order by rowid`;

  const [found = []] = await driver([statement(sql, after)]);
  const rows = found.map(([rowid, ...values]) => ({ rowid: Number(rowid), values }));

  return { rows, next: rows.at(-1)?.rowid };
}

async function describeTables(driver: Driver): Promise<StoredTable[]> {
  const [columns = [], references = []] = await driver(
    [
      `select t.name, c.name, c.pk from (${ownTables}) t, pragma_table_info(t.name) c
        order by t.name, c.cid`,
      `select t.name, k."table" from (${ownTables}) t, pragma_foreign_key_list(t.name) k`,
    ].map((sql) => statement(sql)),
  );

  const of = (name: string, rows: Rows): Rows => rows.filter(([table]) => table === name);
  const names = new Set(columns.map(([name]) => String(name)));

  return [...names].map((name) => ({
    name,
    columns: of(name, columns).map(([, column]) => String(column)),
    primaryKey: of(name, columns).flatMap(([, column, isKey]) => (isKey ? String(column) : [])),
    parents: of(name, references).map(([, table]) => String(table)),
  }));
}

function parentsFirst(tables: StoredTable[]): StoredTable[] {
  const seen = new Set<StoredTable>();

  function withParents(table: StoredTable): StoredTable[] {
    if (seen.has(table)) return [];
    seen.add(table);

    const parents = tables.filter(({ name }) => table.parents.includes(name));

    return [...parents.flatMap(withParents), table];
  }

  return tables.flatMap(withParents);
}
