import { and, between, countDistinct, desc, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { matching } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { Id } from "../platform/ids.ts";
import { offsetOf, PageQuery } from "../platform/paging.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { UsageGroup, UsageTotal } from "./contracts.ts";
import { total } from "./sums.ts";
import { usage } from "./tables.ts";

const dimensions = ["day", "user", "key", "agent", "model"] as const;

type Dimension = (typeof dimensions)[number];

const columns = {
  day: usage.day,
  user: usage.userId,
  key: usage.keyId,
  agent: usage.agentId,
  model: usage.model,
};

const Day = z.string().trim().pipe(z.iso.date("must be a date such as 2027-01-31"));

const GroupBy = z
  .string()
  .transform((list) =>
    list
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  )
  .pipe(z.array(z.enum(dimensions, `must be one of ${dimensions.join(", ")}`)).min(1))
  .describe(`Any of ${dimensions.join(", ")}, with commas between them.`)
  .prefault("day");

const totals = {
  calls: total(usage.calls),
  inputTokens: total(usage.input),
  outputTokens: total(usage.output),
  totalTokens: total(sql`input + output`),
  cacheReadTokens: total(usage.cacheRead),
  cacheWriteTokens: total(usage.cacheWrite),
  reasoningTokens: total(usage.reasoning),
  cost: total(usage.cost),
};

type Labels = Omit<UsageGroup, keyof typeof totals>;

function labelsFor(groupBy: Dimension[]): Record<keyof Labels, SQL<string | null>> {
  const label = (dimension: Dimension, value: SQL): SQL<string | null> =>
    groupBy.includes(dimension) ? sql`${value}` : sql`null`;

  return {
    day: label("day", sql`day`),
    userId: label("user", sql`user_id`),
    userName: label("user", sql`(select display_name from users where id = usage.user_id)`),
    keyId: label("key", sql`nullif(key_id, '')`),
    keyName: label("key", sql`(select name from credentials where id = usage.key_id)`),
    agentId: label("agent", sql`agent_id`),
    agentName: label("agent", sql`(select name from agents where id = usage.agent_id)`),
    model: label("model", sql`model`),
  };
}

const getUsage = route(
  {
    operationId: "getUsage",
    method: "get",
    path: "/api/usage",
    summary: "Sum tokens and cost by day, user, key, agent or model",
    description:
      "A user sees their own, an administrator everyone's. Days are in UTC. " +
      "The newest day comes first, and then the highest cost.",
    access: "manage",
    query: PageQuery.omit({ search: true }).extend({
      groupBy: GroupBy,
      from: Day.optional().describe("The first day. Default: the first of the month of `to`."),
      to: Day.optional().describe("The last day. Default: today."),
      userId: z.string().trim().max(64).optional(),
      keyId: Id.optional(),
      agentId: Id.optional(),
      model: z.string().trim().max(200).optional(),
    }),
    data: z.object({
      from: z.iso.date(),
      to: z.iso.date(),
      sum: UsageTotal.describe("Of all pages."),
      items: z.array(UsageGroup),
      total: z.int(),
      pageIndex: z.int(),
      pageSize: z.int(),
    }),
    errors: ["AdministratorRequired"],
  },
  async ({ database, caller, query }) => {
    const { pageIndex, pageSize, groupBy } = query;
    const { to = now().slice(0, 10), from = `${to.slice(0, 7)}-01` } = query;
    const { userId = caller.isAdmin ? undefined : caller.userId } = query;

    if (from > to) throw invalidField("from", `must not be after ${to}`);
    if (!caller.isAdmin && userId !== caller.userId) {
      throw new AgwException("AdministratorRequired", "You may see only your own usage.");
    }

    const which = and(
      between(usage.day, from, to),
      matching(usage.userId, userId),
      matching(usage.keyId, query.keyId),
      matching(usage.agentId, query.agentId),
      matching(usage.model, query.model),
    );
    const grouping = [...new Set(groupBy)].map((dimension) => columns[dimension]);
    const groupKey = sql`json_array(${sql.join(grouping, sql`, `)})`;
    const byDay = groupBy.includes("day") ? [desc(usage.day)] : [];

    const [items, [whole]] = await database.batch([
      database
        .select({ ...labelsFor(groupBy), ...totals })
        .from(usage)
        .where(which)
        .groupBy(...grouping)
        .orderBy(...byDay, desc(totals.cost), desc(totals.totalTokens), ...grouping)
        .limit(pageSize)
        .offset(offsetOf(query)),
      database
        .select({ sum: totals, total: countDistinct(groupKey) })
        .from(usage)
        .where(which),
    ]);
    if (!whole) throw new Error("A sum gave no row.");

    return { from, to, ...whole, items, pageIndex, pageSize };
  },
);

export const usageReportRoutes = [getUsage];
