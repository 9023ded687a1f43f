import { eq, fillPlaceholders, type Query, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { drizzle, type SqliteRemoteDatabase } from "drizzle-orm/sqlite-proxy";
import type { Driver, Rows } from "./sql/drivers.ts";

/** D1 has no interactive transactions. `batch` is the unit of atomicity, and of latency. */
export type Database = Omit<SqliteRemoteDatabase, "transaction" | "query">;

export function createDatabase(driver: Driver): Database {
  const shape = (method: string, rows: Rows = []): { rows: unknown[] } => ({
    rows: (method === "get" ? rows[0] : rows) as unknown[],
  });

  return drizzle(
    async (sql, params, method) => shape(method, (await driver([{ sql, params }]))[0]),
    async (queries) => {
      const results = await driver(queries);

      return queries.map(({ method }, index) => shape(method, results[index]));
    },
  );
}

/** `column IN (values)` with one parameter, since D1 binds at most 100. */
export function inList(column: SQLWrapper, values: readonly string[]): SQL {
  return sql`${column} in (select value from json_each(${JSON.stringify(values)}))`;
}

/** A filter that the caller may leave out. */
export function matching(column: SQLWrapper, value: string | undefined): SQL | undefined {
  return value === undefined ? undefined : eq(column, value);
}

interface Prepared {
  getQuery(): Query;
  mapResult(response: unknown, isFromBatch?: boolean): unknown;
}

export type Precompilable = BatchItem<"sqlite"> & { prepare(): Prepared };

const builder = createDatabase(() => Promise.reject(new Error("Run this query in a batch.")));

/**
 * Builds a query's SQL once, for paths that every request or turn takes: building it costs more
 * CPU than running it. The query names its values with `sql.placeholder`, and runs in a `batch`.
 */
export function precompile<Item extends Precompilable>(
  build: (database: Database) => Item,
): (values: Record<string, unknown>) => Pick<Item, "_"> {
  let prepared: Prepared | undefined;

  return (values) => {
    prepared ??= build(builder).prepare();
    const query = prepared.getQuery();

    const bound: Prepared = {
      getQuery: () => ({ ...query, params: fillPlaceholders(query.params, values) }),
      mapResult: prepared.mapResult.bind(prepared),
    };

    // `_prepare` is all that drizzle's batch calls, but its typings leave it out.
    return { _prepare: () => bound } as unknown as Pick<Item, "_">;
  };
}
