// The cap on a user's running turns. It is also what bounds the overshoot of a budget.

import { eq, sql } from "drizzle-orm";
import { users } from "../auth/tables.ts";
import { keyPlaceholders } from "../conversations/rows.ts";
import { precompile } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { defaultRow, ownRow } from "./budget-rows.ts";

const defaultMaxRunningTurns = 100;

export interface Cap {
  /** In other conversations. */
  runningTurns: number;
  maxRunningTurns: number;
}

const { ownerId, conversationId } = keyPlaceholders;

const runningTurns = sql<number>`(
  select count(*) from conversations indexed by conversations_running
  where owner_id = ${ownerId} and last_status = 'running' and id <> ${conversationId}
)`;

const maxRunningTurns = sql<number>`coalesce(
  (select max_running_turns from budgets where ${ownRow}),
  (select max_running_turns from budgets where ${defaultRow}),
  ${sql.raw(String(defaultMaxRunningTurns))}
)`;

/** The condition for a write that makes a turn run. `checkCap` then names the reason. */
export const isUnderCap = sql`${runningTurns} < ${maxRunningTurns}`;

export const capColumns = {
  runningTurns: runningTurns.as("running_turns"),
  maxRunningTurns: maxRunningTurns.as("max_running_turns"),
};

export const capRow = precompile((database) =>
  database.select(capColumns).from(users).where(eq(users.id, ownerId)),
);

export function checkCap({ runningTurns, maxRunningTurns }: Cap): void {
  if (runningTurns < maxRunningTurns) return;

  const turns = maxRunningTurns === 1 ? "1 turn" : `${maxRunningTurns} turns`;

  throw new AgwException(
    "TooManyRunningTurns",
    `You may run at most ${turns} at once. Wait for one to end, or stop one.`,
  );
}
