// Whose budgets a caller may see and change.

import { and, eq, type SQL } from "drizzle-orm";
import { credentials, users } from "../auth/tables.ts";
import type { Caller } from "../platform/caller.ts";
import type { Database } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { found } from "../platform/ownership.ts";
import type { BudgetSubject } from "./contracts.ts";
import type { budgets } from "./tables.ts";

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function keysInReach(database: Database, { isAdmin, userId }: Caller, which?: SQL) {
  const isOwn = isAdmin ? undefined : eq(credentials.userId, userId);

  return database
    .select({ id: credentials.id })
    .from(credentials)
    .where(and(eq(credentials.kind, "key"), isOwn, which));
}

/** Gives the row's key, if the subject exists and the caller may change its budget. */
export async function checkSubject(
  database: Database,
  caller: Caller,
  { scope, id }: BudgetSubject,
): Promise<Pick<typeof budgets.$inferSelect, "scope" | "id">> {
  if (scope !== "key" && !caller.isAdmin) {
    throw new AgwException("AdministratorRequired", "You may set a budget only for your own keys.");
  }

  if (scope === "default") {
    if (id) throw invalidField("id", "must be left out for the default budget");
    return { scope, id: "" };
  }
  if (!id) throw invalidField("id", `is required for the budget of a ${scope}`);

  if (scope === "user") {
    found(await database.select({ id: users.id }).from(users).where(eq(users.id, id)), "user");
    return { scope, id };
  }

  // Else a key could lift the budget that holds it.
  if (caller.accessMode !== "cookie" && (!caller.isAdmin || id === caller.credentialId)) {
    throw new AgwException("InteractiveAdminRequired", "Sign in to change this key's budget.");
  }

  found(await keysInReach(database, caller, eq(credentials.id, id)), "API key");
  return { scope, id };
}
