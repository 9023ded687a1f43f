// Where a caller stands against their budgets and their cap on running turns.

import { eq, type SQL, sql } from "drizzle-orm";
import { users } from "../auth/tables.ts";
import { keyPlaceholders } from "../conversations/rows.ts";
import { precompile } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { defaultRow, ownRow } from "./budget-rows.ts";
import type { AppliedBudget, ModelCall } from "./contracts.ts";
import { isTheTurn } from "./ledger.ts";
import { type Cap, capColumns, checkCap, isUnderCap } from "./running-turns.ts";
import { sum, total } from "./sums.ts";

export interface Standing extends Cap {
  budgets: AppliedBudget[];
  /** This turn's calls that `budgets` already count. */
  chargedCallIds: string[];
}

const { ownerId } = keyPlaceholders;

/** What an embedding token uses counts for the key that bought it. A login has no key. */
export const keyOfCredential = sql`(
  select coalesce(parent_id, id) from credentials
  where id = ${sql.placeholder("credentialId")} and kind <> 'login'
)`;

/** A turn may outlive its credential. */
const keyId = sql`coalesce(${keyOfCredential}, (select key_id from turns where ${isTheTurn}))`;

const isThisMonth = sql`day >= substr(${sql.placeholder("now")}, 1, 7)`;

function used(amount: SQL): SQL {
  return sql`case scope
    when 'key' then (select ${total(amount)} from usage where key_id = budgets.id and ${isThisMonth})
    else (select ${total(amount)} from usage where user_id = ${ownerId} and ${isThisMonth})
  end`;
}

/**
 * A user's budget and a key's. No usage is read for a caller without one: the limit keeps SQLite
 * from merging an outer condition into this one, and so from summing before it has chosen the rows.
 */
const applied = sql`(
  select scope, monthly_tokens, monthly_cost,
    ${used(sql`input + output`)} as used_tokens, ${used(sql`cost`)} as used_cost
  from budgets
  where coalesce(monthly_tokens, monthly_cost) is not null and (
    (${ownRow}) or (scope = 'key' and id = ${keyId})
    or (${defaultRow} and not exists (select 1 from budgets where ${ownRow}))
  )
  limit 2
)`;

/** The condition for the write that admits a turn. `checkStart` then names the reason. */
export const mayStart = sql`${isUnderCap} and not exists (
  select 1 from ${applied} where used_tokens >= monthly_tokens or used_cost >= monthly_cost
)`;

const appliedAsJson = sql`(
  select json_group_array(json_object(
    'scope', scope, 'monthlyTokens', monthly_tokens, 'monthlyCost', monthly_cost,
    'usedTokens', used_tokens, 'usedCost', used_cost
  )) from ${applied}
)`;

const chargedCallIds = sql`(
  select json_group_array(value ->> 'id')
  from json_each((select calls from turns where ${isTheTurn}))
)`;

/** One row. Its values are a `TurnKey`, `credentialId` and `now`. */
export const standingRow = precompile((database) =>
  database
    .select({
      budgets: appliedAsJson.mapWith((json): AppliedBudget[] => JSON.parse(json)).as("budgets"),
      ...capColumns,
      chargedCallIds: chargedCallIds.mapWith((json): string[] => JSON.parse(json)).as("charged"),
    })
    .from(users)
    .where(eq(users.id, ownerId)),
);

export function checkStart(standing: Standing): void {
  checkBudgets(standing.budgets, []);
  checkCap(standing);
}

/** Throws if a budget is used up, once the calls that it does not count yet are added. */
export function checkBudgets(budgets: AppliedBudget[], uncharged: ModelCall[]): void {
  const tokens = sum(uncharged.map((call) => call.inputTokens + call.outputTokens));
  const cost = sum(uncharged.map((call) => call.cost));

  for (const { scope, monthlyTokens, monthlyCost, usedTokens, usedCost } of budgets) {
    const usedUp = (limit: string): AgwException =>
      new AgwException(
        "BudgetExceeded",
        `${scope === "key" ? "This API key's" : "Your"} monthly budget of ${limit} is used up. ` +
          "It starts anew on the first of the month (UTC).",
      );

    if (usedTokens + tokens >= (monthlyTokens ?? Infinity)) throw usedUp(`${monthlyTokens} tokens`);
    if (usedCost + cost >= (monthlyCost ?? Infinity)) throw usedUp(`${monthlyCost} in cost`);
  }
}
