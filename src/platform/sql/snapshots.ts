// D1 holds no transaction open between requests, so a backup reads copies that one has made.

import { type Driver, statement } from "./drivers.ts";
import { quoted, type StoredTable } from "./stored-tables.ts";

const prefix = "_snapshot_";

/** Copying takes longer than any query. D1 ends a batch after 30 s. */
const copyTimeoutMs = 30_000;

/** The name of a table's copy. A snapshot is known by its time, in milliseconds. */
export function copyOf(table: string, snapshot: number): string {
  return `${prefix}${snapshot}_${table}`;
}

/** Copies the tables as of one moment, in place of any earlier snapshot. */
export async function takeSnapshot(driver: Driver, tables: StoredTable[]): Promise<number> {
  const snapshot = Date.now();
  await dropSnapshotsUpTo(driver, snapshot);

  const copies = tables.map(({ name, columns }) =>
    statement(`create table if not exists ${quoted(copyOf(name, snapshot))}
      as select ${columns.map(quoted)} from ${quoted(name)} order by rowid`),
  );
  await driver(copies, copyTimeoutMs);

  return snapshot;
}

export async function hasSnapshot(driver: Driver, snapshot: number): Promise<boolean> {
  return (await listCopies(driver)).some((copy) => copy.snapshot === snapshot);
}

export async function dropSnapshotsUpTo(driver: Driver, time: number): Promise<void> {
  const drops = (await listCopies(driver))
    .filter(({ snapshot }) => snapshot <= time)
    .map(({ name }) => statement(`drop table if exists ${quoted(name)}`));

  if (drops.length > 0) await driver(drops, copyTimeoutMs);
}

async function listCopies(driver: Driver): Promise<{ name: string; snapshot: number }[]> {
  const sql = `select name from sqlite_master where name glob '${prefix}*'`;
  const [rows = []] = await driver([statement(sql)]);

  return rows
    .map(String)
    .map((name) => ({ name, snapshot: Number.parseInt(name.slice(prefix.length), 10) }));
}
