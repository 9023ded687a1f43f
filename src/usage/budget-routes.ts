import { and, eq, inArray, or, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { invalidField } from "../platform/fields.ts";
import { found } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { checkSubject, keysInReach } from "./budget-access.ts";
import { AppliedBudget, Budget, BudgetSubject, BudgetUpdate } from "./contracts.ts";
import { standingRow } from "./standing.ts";
import { budgets } from "./tables.ts";

const budgetColumns = {
  scope: budgets.scope,
  id: sql<string | null>`nullif(id, '')`,
  monthlyTokens: budgets.monthlyTokens,
  monthlyCost: budgets.monthlyCost,
  maxRunningTurns: budgets.maxRunningTurns,
};

const listBudgets = route(
  {
    operationId: "listBudgets",
    method: "get",
    path: "/api/budgets",
    summary: "List budgets",
    description: "A user sees the default, their own and their keys'. An administrator sees all.",
    access: "manage",
    data: z.array(Budget),
  },
  ({ database, caller }) =>
    database
      .select(budgetColumns)
      .from(budgets)
      .where(
        or(
          eq(budgets.scope, "default"),
          and(
            eq(budgets.scope, "user"),
            caller.isAdmin ? undefined : eq(budgets.id, caller.userId),
          ),
          and(eq(budgets.scope, "key"), inArray(budgets.id, keysInReach(database, caller))),
        ),
      )
      .orderBy(budgets.scope, budgets.id),
);

const setBudget = route(
  {
    operationId: "setBudget",
    method: "put",
    path: "/api/budgets",
    summary: "Set the default budget, a user's or a key's",
    description:
      "A user's budget replaces the default, and a key's holds in addition. A limit that is left " +
      "out stays as it is. Only an administrator sets any but those of their own keys.",
    access: "manage",
    body: BudgetUpdate,
    data: Budget,
    errors: ["AdministratorRequired", "InteractiveAdminRequired", "ResourceNotFound"],
  },
  async ({ database, log, caller, body: { scope, id, ...limits } }) => {
    if (scope === "key" && limits.maxRunningTurns) {
      throw invalidField("maxRunningTurns", "holds for a user, not for a key");
    }
    if (Object.keys(limits).length === 0) throw invalidField("body", "must give a limit, or null");

    const subject = await checkSubject(database, caller, { scope, id });

    // Raising one user's cap must not free them from the default budget.
    const inherited = (column: string): SQL | null =>
      scope === "user" ? sql.raw(`(select ${column} from budgets where scope = 'default')`) : null;

    const saved = await database
      .insert(budgets)
      .values({
        ...subject,
        monthlyTokens: inherited("monthly_tokens"),
        monthlyCost: inherited("monthly_cost"),
        ...limits,
      })
      .onConflictDoUpdate({ target: [budgets.scope, budgets.id], set: limits })
      .returning(budgetColumns);

    log.info("budget-set", { ...subject, ...limits, by: caller.userId });
    return found(saved, "budget");
  },
);

const deleteBudget = route(
  {
    operationId: "deleteBudget",
    method: "delete",
    path: "/api/budgets",
    summary: "Remove a budget",
    description: "A user without one has the default again.",
    access: "manage",
    query: BudgetSubject,
    errors: ["AdministratorRequired", "InteractiveAdminRequired", "ResourceNotFound"],
  },
  async ({ database, log, caller, query }) => {
    const { scope, id } = await checkSubject(database, caller, query);

    await database.delete(budgets).where(and(eq(budgets.scope, scope), eq(budgets.id, id)));
    log.info("budget-removed", { scope, id, by: caller.userId });
  },
);

const getStanding = route(
  {
    operationId: "getBudgetStanding",
    method: "get",
    path: "/api/budgets/standing",
    summary: "See the budgets that hold for you now, and what you have used of them this month",
    access: "run",
    data: z.object({
      budgets: z.array(AppliedBudget),
      runningTurns: z.int(),
      maxRunningTurns: z.int(),
    }),
  },
  async ({ database, caller: { userId: ownerId, credentialId, externalId } }) => {
    const noTurn = { conversationId: "", turnId: "", traceId: "" };
    const [rows] = await database.batch([
      standingRow({ ...noTurn, ownerId, credentialId, now: now() }),
    ]);
    const { budgets: applied, runningTurns, maxRunningTurns } = found(rows, "user");

    // What all of an application's users have used is not for one of them to see.
    const shown = applied.filter(({ scope }) => scope !== "key" || externalId === undefined);

    return { budgets: shown, runningTurns, maxRunningTurns };
  },
);

export const budgetRoutes = [listBudgets, setBudget, deleteBudget, getStanding];
