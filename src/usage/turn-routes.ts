import { and, desc, getTableColumns, inArray, lt, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { turnStatuses } from "../conversations/records.ts";
import { turns } from "../conversations/tables.ts";
import { matching } from "../platform/database.ts";
import { Id } from "../platform/ids.ts";
import { pageSizeOf } from "../platform/paging.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { TurnReport } from "./contracts.ts";
import { toTurnReport } from "./turn-report.ts";

/** The order of admission. It needs no index, and each index costs every turn a written row. */
const position = sql<number>`rowid`;

function lastsAtLeast(milliseconds: number): SQL {
  const days = sql`julianday(coalesce(${turns.finishTime}, ${now()})) - julianday(${turns.startTime})`;

  return sql`round((${days}) * 86400000) >= ${milliseconds}`;
}

const listTurnReports = route(
  {
    operationId: "listTurnReports",
    method: "get",
    path: "/api/turns",
    summary: "List every user's turns, newest first, with timings and without content",
    access: "admin",
    query: z.object({
      status: z.enum(turnStatuses).optional(),
      userId: z.string().trim().max(64).optional(),
      agentId: Id.optional(),
      traceId: z.string().trim().toLowerCase().max(64).optional(),
      minDurationMs: z.int().min(0).optional(),
      before: z.int().min(1).optional().describe("The `next` of the previous page."),
      pageSize: pageSizeOf(20),
    }),
    data: z.object({ items: z.array(TurnReport), next: z.int().nullable() }),
  },
  async ({ database, query }) => {
    const { before, minDurationMs, pageSize } = query;

    // Positions come first: the primary key has those of one user's turns, so few rows are read.
    const positions = database
      .select({ position })
      .from(turns)
      .where(
        and(
          matching(turns.status, query.status),
          matching(turns.ownerId, query.userId),
          matching(turns.agentId, query.agentId),
          matching(turns.traceId, query.traceId),
          minDurationMs ? lastsAtLeast(minDurationMs) : undefined,
          before ? lt(position, before) : undefined,
        ),
      )
      .orderBy(desc(position))
      .limit(pageSize + 1);

    const rows = await database
      .select({ ...getTableColumns(turns), position: position.as("position") })
      .from(turns)
      .where(inArray(position, positions))
      .orderBy(desc(position));

    return {
      items: rows.slice(0, pageSize).map((row) => toTurnReport(row, JSON.parse(row.calls))),
      next: rows.length > pageSize ? (rows[pageSize - 1]?.position ?? null) : null,
    };
  },
);

export const turnRoutes = [listTurnReports];
