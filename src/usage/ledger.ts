// A turn's row lists the calls that have been charged. One transaction charges the calls that are
// not listed and then lists them, so it may be repeated, or arrive late, and none counts twice.

import { and, eq, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { SQLiteColumn } from "drizzle-orm/sqlite-core";
import type { ConversationKey } from "../conversations/object.ts";
import { isTurnOf, keyPlaceholders } from "../conversations/rows.ts";
import { turns } from "../conversations/tables.ts";
import { precompile } from "../platform/database.ts";
import type { ModelCall } from "./contracts.ts";
import { monthlyUsage, usage } from "./tables.ts";

/** The trace id tells a turn from a later one that got the same id after a clear. */
export interface TurnKey extends ConversationKey {
  turnId: string;
  traceId: string;
}

export const isTheTurn = and(
  isTurnOf(keyPlaceholders),
  eq(turns.id, sql.placeholder("turnId")),
  eq(turns.traceId, sql.placeholder("traceId")),
);

const given = sql`json_each(${sql.placeholder("calls")}) as given`;
const isUnlisted = sql`given.value ->> 'id' not in (
  select listed.value ->> 'id' from json_each(turns.calls) as listed
)`;

const field = (name: keyof ModelCall): SQL => sql.raw(`given.value ->> '${name}'`);
const added = (column: SQLiteColumn): SQL => sql.raw(`${column.name} + excluded.${column.name}`);

const summed = (name: keyof ModelCall): SQL => sql`sum(${field(name)})`;

/** In the order of the table's columns. */
const newUsage = sql`select
    turns.owner_id, substr(${field("startTime")}, 1, 10) as call_day, turns.key_id, turns.agent_id,
    ${field("model")} as call_model, count(*), ${summed("inputTokens")}, ${summed("outputTokens")},
    ${summed("cacheReadTokens")}, ${summed("cacheWriteTokens")}, ${summed("reasoningTokens")},
    ${summed("cost")}
  from ${turns}, ${given}
  where ${isTheTurn} and ${isUnlisted}
  group by call_day, call_model`;

const charge = precompile((database) =>
  database
    .insert(usage)
    .select(newUsage)
    .onConflictDoUpdate({
      target: [usage.userId, usage.day, usage.keyId, usage.agentId, usage.model],
      set: {
        calls: added(usage.calls),
        input: added(usage.input),
        output: added(usage.output),
        cacheRead: added(usage.cacheRead),
        cacheWrite: added(usage.cacheWrite),
        reasoning: added(usage.reasoning),
        cost: added(usage.cost),
      },
    }),
);

/** One row for the user, and one for the key if the turn has one. */
const newMonthlyUsage = sql`select
    payer.key, payer.value, substr(${field("startTime")}, 1, 7) as call_month,
    ${summed("inputTokens")} + ${summed("outputTokens")}, ${summed("cost")}
  from ${turns}, ${given}, json_each(json_object('user', turns.owner_id, 'key', turns.key_id)) as payer
  where ${isTheTurn} and ${isUnlisted} and payer.value <> ''
  group by payer.key, call_month`;

const chargeMonth = precompile((database) =>
  database
    .insert(monthlyUsage)
    .select(newMonthlyUsage)
    .onConflictDoUpdate({
      target: [monthlyUsage.scope, monthlyUsage.id, monthlyUsage.month],
      set: { tokens: added(monthlyUsage.tokens), cost: added(monthlyUsage.cost) },
    }),
);

const allCalls = sql`(
  select json_group_array(json(value)) from (
    select value from json_each(turns.calls)
    union all select given.value from ${given} where ${isUnlisted}
  )
)`;

const listCalls = precompile((database) =>
  database.update(turns).set({ calls: allCalls }).where(isTheTurn),
);

const listCallsWithState = precompile((database) =>
  database
    .update(turns)
    .set({
      calls: allCalls,
      status: sql`${sql.placeholder("status")}`,
      startTime: sql`${sql.placeholder("startTime")}`,
      statusTime: sql`${sql.placeholder("statusTime")}`,
      finishTime: sql`${sql.placeholder("finishTime")}`,
      errorCode: sql`${sql.placeholder("errorCode")}`,
    })
    .where(isTheTurn),
);

type TurnState = Pick<
  typeof turns.$inferSelect,
  "status" | "startTime" | "statusTime" | "finishTime" | "errorCode"
>;

/** The statements, for one batch, that charge these calls and bring the turn's row up to date. */
export function settlement(
  turn: TurnKey,
  calls: ModelCall[],
  state?: TurnState,
): BatchItem<"sqlite">[] {
  const values = { ...turn, ...state, calls: JSON.stringify(calls) };

  return [
    charge(values),
    chargeMonth(values),
    state ? listCallsWithState(values) : listCalls(values),
  ];
}
