import { and, count, desc, eq, or, type SQL, sql } from "drizzle-orm";
import { type Database, precompile } from "../platform/database.ts";
import { contains, offsetOf, type Page, type PageQuery } from "../platform/paging.ts";
import type { Agent } from "./contracts.ts";
import { agents } from "./tables.ts";
import { selectAgents, toAgent } from "./views.ts";

const isOwners = eq(agents.ownerId, sql.placeholder("ownerId"));

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
function queriesFor(which: SQL | undefined) {
  return {
    items: precompile((database) =>
      selectAgents(database, which)
        .orderBy(desc(agents.changeTime), desc(agents.id))
        .limit(sql.placeholder("limit"))
        .offset(sql.placeholder("offset")),
    ),
    total: precompile((database) => database.select({ total: count() }).from(agents).where(which)),
  };
}

const unfiltered = queriesFor(isOwners);

/** One page of the owner's agents, the last changed first. */
export async function readAgentPage(
  database: Database,
  ownerId: string,
  query: PageQuery,
): Promise<Page<Agent>> {
  const { pageIndex, pageSize, search } = query;
  const { items, total } = search
    ? queriesFor(
        and(isOwners, or(contains(agents.name, search), contains(agents.displayName, search))),
      )
    : unfiltered;

  const [rows, [counted]] = await database.batch([
    items({ ownerId, limit: pageSize, offset: offsetOf(query) }),
    total({ ownerId }),
  ]);

  return { items: rows.map(toAgent), total: counted?.total ?? 0, pageIndex, pageSize };
}
