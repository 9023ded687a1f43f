import { DurableObject } from "cloudflare:workers";
import type { Readings } from "./readings.ts";

let cursors: SqlStorageCursor<never>[] = [];
let readings: Readings = { objectRows: 0, objectRowsRead: 0, statements: [] };
let databaseDelayMs = 0;
let isInstalled = false;

/**
 * Exported beside an unchanged bundle. Local workerd runs a Worker and all its objects in one
 * isolate, so by wrapping the platform's prototypes this object sees the storage calls of them all.
 */
export class Probe extends DurableObject<{ DATABASE: D1Database }> {
  /** Gives the readings and starts new ones. The body says how many milliseconds to delay D1. */
  override async fetch(request: Request): Promise<Response> {
    databaseDelayMs = Number(await request.text());

    if (!isInstalled) {
      watchStorage(this.ctx.storage);
      watchDatabase(this.env.DATABASE);
      isInstalled = true;
    }

    // A cursor's count is final only after its owner has read it to the end.
    for (const { rowsWritten, rowsRead } of cursors) {
      readings.objectRows += rowsWritten;
      readings.objectRowsRead += rowsRead;
    }

    const result = Response.json(readings);

    cursors = [];
    readings = { objectRows: 0, objectRowsRead: 0, statements: [] };

    return result;
  }
}

function watchStorage(storage: DurableObjectStorage): void {
  const count = (rows: number | boolean): void => {
    readings.objectRows += Number(rows);
  };

  observe<SqlStorageCursor<never>>(storage.sql, "exec", (cursor) => cursors.push(cursor));
  observe(storage, "setAlarm", () => count(1));
  observe(storage, "deleteAlarm", () => count(1));

  for (const store of [storage, storage.kv]) {
    observe(store, "put", (_, keys) => count(typeof keys === "string" ? 1 : sizeOf(keys)));
    observe<Promise<number> | boolean>(store, "delete", async (deleted) => count(await deleted));
  }
}

function sizeOf(entries: unknown): number {
  return Object.keys(Object(entries)).length;
}

function watchDatabase(database: D1Database): void {
  const sqlOf = (statement: unknown): string => Object(statement).statement;

  function record(statement: unknown, { meta }: D1Result): void {
    const { rows_read: rowsRead, rows_written: rowsWritten } = meta;

    readings.statements.push({ sql: sqlOf(statement), rowsRead, rowsWritten });
  }

  wrap<Promise<D1Result[]>>(database, "batch", async (call, _, statements) => {
    if (databaseDelayMs > 0) await scheduler.wait(databaseDelayMs);

    const results = await call();
    for (const [index, result] of results.entries()) record(Object(statements)[index], result);

    return results;
  });

  // `first` and `raw` report no counts. They are delayed like the rest.
  for (const method of ["all", "run", "first", "raw"]) {
    wrap<Promise<D1Result>>(database.prepare("select 1"), method, async (call, statement) => {
      if (databaseDelayMs > 0) await scheduler.wait(databaseDelayMs);

      const result = await call();
      if (method === "all" || method === "run") record(statement, result);

      return result;
    });
  }
}

function observe<Result>(
  example: object,
  method: string,
  listener: (result: Result, firstArgument: unknown) => unknown,
): void {
  wrap<Result>(example, method, (call, _, firstArgument) => {
    const result = call();
    listener(result, firstArgument);

    return result;
  });
}

/** Replaces a method for every instance of the example's class. */
function wrap<Result>(
  example: object,
  method: string,
  around: (call: () => Result, instance: unknown, firstArgument: unknown) => Result,
): void {
  const prototype = Object.getPrototypeOf(example);
  const original = prototype[method];

  prototype[method] = function (this: unknown, ...parameters: unknown[]): Result {
    return around(() => original.apply(this, parameters), this, parameters[0]);
  };
}
