import { and, count, type Placeholder, type SQL, sql } from "drizzle-orm";
import type { RunnableQuery } from "drizzle-orm/runnable-query";
import type { SQLiteTable } from "drizzle-orm/sqlite-core";
import { type Database, type Precompilable, precompile } from "./database.ts";
import { offsetOf, type Page, type PageQuery } from "./paging.ts";

interface OrderedSelect<Row> {
  limit(size: Placeholder): {
    offset(start: Placeholder): Precompilable & RunnableQuery<Row[], "sqlite">;
  };
}

interface List<Row, Item> {
  table: SQLiteTable;
  /** The rows of the whole list. It may have placeholders. */
  scope: SQL | undefined;
  select(database: Database, which: SQL | undefined): OrderedSelect<Row>;
  toItem(row: Row): Item;
}

/** `values` fill the placeholders of the list's scope, and `filter` narrows it. */
type ReadPage<Item> = (
  database: Database,
  query: PageQuery,
  values: Record<string, unknown>,
  filter?: SQL,
) => Promise<Page<Item>>;

/** Reads a page and its list's total in one round trip. Without a filter, the SQL is built once. */
export function pagedList<Row, Item>({
  table,
  scope,
  select,
  toItem,
}: List<Row, Item>): ReadPage<Item> {
  // biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
  const queriesFor = (which: SQL | undefined) => ({
    rows: precompile((database) =>
      select(database, which).limit(sql.placeholder("limit")).offset(sql.placeholder("offset")),
    ),
    total: precompile((database) => database.select({ total: count() }).from(table).where(which)),
  });
  const unfiltered = queriesFor(scope);

  return async (database, query, values, filter) => {
    const { pageIndex, pageSize } = query;
    const queries = filter ? queriesFor(and(scope, filter)) : unfiltered;

    const [rows, [counted]] = await database.batch([
      queries.rows({ ...values, limit: pageSize, offset: offsetOf(query) }),
      queries.total(values),
    ]);

    return { items: rows.map(toItem), total: counted?.total ?? 0, pageIndex, pageSize };
  };
}
