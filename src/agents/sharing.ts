import { and, eq, exists, not, notExists, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { alias, QueryBuilder } from "drizzle-orm/sqlite-core";
import { users } from "../auth/tables.ts";
import type { Caller } from "../platform/caller.ts";
import type { Database } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { agents } from "./tables.ts";

const userId = sql.placeholder("userId");
const agentIds = sql.placeholder("agentIds");

const owner = alias(users, "agent_owner");
const namesake = alias(agents, "namesake");

// SQLite uses a partial index only for a condition spelled like the index's own, and within an
// `or` only if the index's column is compared too. No name is empty.
const isShared = sql`${agents.isShared} = 1 and ${agents.name} > ''`;

const ownerMayShare = exists(
  new QueryBuilder()
    .select({ id: owner.id })
    .from(owner)
    .where(and(eq(owner.id, agents.ownerId), eq(owner.isAdmin, true), eq(owner.isDisabled, false))),
);

const callerHasNoNamesake = notExists(
  new QueryBuilder()
    .select({ id: namesake.id })
    .from(namesake)
    .where(
      and(eq(namesake.ownerId, userId), eq(namesake.name, agents.name), eq(namesake.enable, true)),
    ),
);

/**
 * Matches the agents that a caller may run: their own and the shared ones, if enabled. No two of
 * them have the same name, since the caller's own hides a shared one. An embedded user gets only
 * the shared agents that their token names. `mayRunValues` fills the placeholders.
 */
export const mayRun: SQL = sql`(${agents.enable} and (
  (${agents.ownerId} = ${userId} and ${agentIds} is null) or (
    ${isShared} and ${ownerMayShare} and ${callerHasNoNamesake} and
    (${agentIds} is null or ${agents.id} in (select value from json_each(${agentIds})))
  )
))`;

/** Also matches the caller's own disabled agents. */
export const isVisible: SQL = sql`(${agents.ownerId} = ${userId} or ${mayRun})`;

export function mayRunValues(caller: Pick<Caller, "userId" | "agentIds">): {
  userId: string;
  agentIds: string | null;
} {
  return {
    userId: caller.userId,
    agentIds: caller.agentIds ? JSON.stringify(caller.agentIds) : null,
  };
}

export function checkMayShare({ isAdmin }: Caller, input: { isShared?: boolean }): void {
  if (input.isShared && !isAdmin) {
    throw new AgwException("AdministratorRequired", "Only an administrator may share an agent.");
  }
}

/**
 * Ends the sharing of a namesake whose owner may no longer share. Nobody else can change that
 * agent, so it would hold the name for ever.
 */
export function releaseSharedName(database: Database, name: string): BatchItem<"sqlite"> {
  return database
    .update(agents)
    .set({ isShared: false })
    .where(and(isShared, eq(agents.name, name), not(ownerMayShare)));
}
