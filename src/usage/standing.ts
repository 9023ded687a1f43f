// Where a caller stands against their budgets and their cap on running turns.

import { eq, sql } from "drizzle-orm";
import { users } from "../auth/tables.ts";
import { keyPlaceholders } from "../conversations/rows.ts";
import { precompile } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { defaultRow, ownRow } from "./budget-rows.ts";
import type { AppliedBudget, ModelCall } from "./contracts.ts";
import { isTheTurn } from "./ledger.ts";
import { type Cap, capColumns, checkCap, isUnderCap } from "./running-turns.ts";
import { sum } from "./sums.ts";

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

/** A user's budget and a key's, each with what has been used of it this month. */
const applied = sql`(
  select budget.scope, monthly_tokens, monthly_cost,
    coalesce(used.tokens, 0) as used_tokens, round(coalesce(used.cost, 0), 9) as used_cost
  from (
    select *, iif(scope = 'key', 'key', 'user') as payer, iif(scope = 'key', id, ${ownerId}) as payer_id
    from budgets
    where coalesce(monthly_tokens, monthly_cost) is not null and (
      (${ownRow}) or (scope = 'key' and id = ${keyId})
      or (${defaultRow} and not exists (select 1 from budgets where ${ownRow}))
    )
  ) as budget
  left join monthly_usage as used on used.scope = payer and used.id = payer_id
    and used.month = substr(${sql.placeholder("now")}, 1, 7)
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
