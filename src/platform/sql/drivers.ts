import type { InValue } from "@libsql/client/http";
import { AgwException, causeChain, findException } from "../errors.ts";
import type { Settings } from "../settings.ts";

export interface Statement {
  sql: string;
  params: unknown[];
}

export function statement(sql: string, ...params: unknown[]): Statement {
  return { sql, params };
}

export type Rows = unknown[][];

/** Runs statements in one round trip and one transaction. */
export type Driver = (statements: Statement[], timeoutMs?: number) => Promise<Rows[]>;

type Transport = (statements: Statement[], signal: AbortSignal) => Promise<Rows[]>;

/** A database that has not answered by then counts as down. A write may still have been made. */
const databaseTimeoutMs = 10_000;

export function createDriver(d1: D1Database, { libsql }: Pick<Settings, "libsql">): Driver {
  const send = libsql ? libsqlTransport(libsql) : d1Transport(d1);

  return (statements, timeoutMs = databaseTimeoutMs) => {
    const cancellation = new AbortController();

    return new Promise<Rows[]>((resolve, reject) => {
      // Not AbortSignal.timeout: a timer that is left pending keeps an object from hibernating.
      const timer = setTimeout(() => {
        reject(new Error(`The database gave no answer within ${timeoutMs} ms.`));
        cancellation.abort();
      }, timeoutMs);

      send(statements, cancellation.signal)
        .finally(() => clearTimeout(timer))
        .then(resolve, reject);
    }).catch(throwClassified);
  };
}

function isRead(sql: string): boolean {
  return /^(select|with(?!.*\b(insert|update|delete)\b))/s.test(sql);
}

function d1Transport(d1: D1Database): Transport {
  return async (statements) => {
    const results = await d1.batch<Record<string, unknown>>(
      statements.map(({ sql, params }) => d1.prepare(withDistinctColumns(sql)).bind(...params)),
    );

    return results.map(({ results: rows }) => {
      checkColumnOrder(Object.keys(rows[0] ?? {}));

      return rows.map(Object.values);
    });
  };
}

/**
 * A D1 batch returns rows as objects, so of two columns with one name, one would be lost. SQLite
 * numbers the repeated names of a subquery, and keeps its order.
 */
function withDistinctColumns(sql: string): string {
  return isRead(sql) ? `select * from (${sql})` : sql;
}

/** An object lists a key such as "0" first, wherever its column stood. */
function checkColumnOrder([first = "", second]: string[]): void {
  if (second !== undefined && /^\d+$/.test(first)) {
    throw new Error(`D1_TYPE_ERROR: the selected constant ${first} needs an alias.`);
  }
}

/**
 * Whether foreign keys hold by default is up to the server, and SQLite ignores the pragma inside a
 * transaction. The client always opens one, so that is ended first.
 */
const beginWrite = ["commit", "pragma foreign_keys = on", "begin immediate"];

function libsqlTransport(server: NonNullable<Settings["libsql"]>): Transport {
  return async (statements, signal) => {
    const { createClient } = await import("@libsql/client/http");
    const client = createClient({
      ...server,
      fetch: (request: Request) => fetch(request, { signal }),
    });

    const steps = statements.map(({ sql, params }) => ({ sql, args: params as InValue[] }));
    const results = statements.every(({ sql }) => isRead(sql))
      ? await client.batch(steps, "read")
      : (await client.batch([...beginWrite, ...steps], "deferred")).slice(beginWrite.length);

    return results.map((result) => result.rows.map((row) => Array.from(row)));
  };
}

/** Outages that trying again does not end. */
const lastingOutages: [RegExp, string][] = [
  [
    /Exceeded maximum DB size|maximum account storage limit|SQLITE_FULL/,
    "The database is full. Delete conversations or skills, or move to a larger one.",
  ],
  [
    /free tier daily row/,
    "The database has used up the free plan's rows for today. It is back at midnight UTC.",
  ],
];

/** SQLite rejecting a statement is our fault or the caller's. Anything else is an outage. */
function throwClassified(error: unknown): never {
  // A libSQL server reports SQLITE_ERROR as SQLITE_UNKNOWN.
  const rejection = /SQLITE_(CONSTRAINT|ERROR|UNKNOWN|TOOBIG)|SQL_\w+_ERROR|D1_TYPE_ERROR/;
  if (mentions(error, rejection)) throw error;

  const [, message = "The database is not available. Try again."] =
    lastingOutages.find(([pattern]) => mentions(error, pattern)) ?? [];

  throw new AgwException("DatabaseUnavailable", message, { cause: error });
}

export function isOutage(error: unknown): boolean {
  return findException(error)?.kind === "DatabaseUnavailable";
}

/** SQLite names the table of a failed constraint, except for foreign keys. */
export function violates(
  error: unknown,
  constraint: "UNIQUE" | "NOT NULL" | "FOREIGN KEY",
  table?: string,
): boolean {
  return mentions(
    error,
    new RegExp(`${constraint} constraint failed${table ? `: ${table}\\.` : ""}`),
  );
}

function mentions(error: unknown, pattern: RegExp): boolean {
  // The outermost error may be drizzle's, which quotes the caller's own text.
  const causes = causeChain(error).filter((cause) => !cause.message.startsWith("Failed query:"));

  return causes.some((cause) => pattern.test(cause.message));
}
