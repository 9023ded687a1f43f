import { and, eq, not, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { administratorId } from "../platform/caller.ts";
import type { Database } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { now } from "../platform/time.ts";
import { explain, writeThenRead } from "../platform/writes.ts";
import { insertBuiltInProjects } from "../projects/built-in.ts";
import { users } from "./tables.ts";

/** What a login provider or an embedding application says about a user. */
export interface Profile {
  issuer: string;
  subject: string;
  displayName: string | undefined;
  email?: string | null;
  isAdmin?: boolean;
  loginProvider?: string;
  application?: string;
}

export type Account = Profile | typeof administratorId;

type Statement = BatchItem<"sqlite">;

const firstSerial = 10_000;
const nextSerial = sql`(select coalesce(max(${users.serial}) + 1, ${sql.raw(String(firstSerial))}) from ${users})`;

/**
 * Creates or refreshes the account, and runs the writes that let its user in, in one transaction.
 * Gives the user. If they are disabled, it throws and changes nothing.
 */
export async function writeFor(
  database: Database,
  account: Account,
  writes: (userId: SQL) => Statement[],
): Promise<{ userId: string; displayName: string }> {
  const isTheUser =
    account === administratorId
      ? eq(users.id, account)
      : and(eq(users.issuer, account.issuer), eq(users.subject, account.subject));

  // For a disabled user this is null, which every column that names a user refuses.
  const userId = sql`${database
    .select({ id: users.id })
    .from(users)
    .where(and(isTheUser, not(users.isDisabled)))}`;

  const provision: [Statement, ...Statement[]] =
    account === administratorId
      ? [database.update(users).set({ lastLoginTime: now() }).where(isTheUser)]
      : [upsertUser(database, account), insertBuiltInProjects(database, userId)];

  const [[user]] = await writeThenRead(
    database,
    [...provision, ...writes(userId)],
    [
      database
        .select({ userId: users.id, displayName: users.displayName })
        .from(users)
        .where(isTheUser),
    ],
  ).catch(explain({ "NOT NULL": userDisabled }));

  if (!user) throw userDisabled();
  return user;
}

function upsertUser(database: Database, { displayName, ...profile }: Profile): Statement {
  const latest = { ...profile, lastLoginTime: now() };

  return database
    .insert(users)
    .values({
      ...latest,
      id: nextSerial,
      serial: nextSerial,
      displayName: displayName ?? sql`'User ' || ${nextSerial}`,
      createTime: now(),
    })
    .onConflictDoUpdate({ target: [users.issuer, users.subject], set: { ...latest, displayName } });
}

function userDisabled(): AgwException {
  return new AgwException("UserDisabled", "An administrator has disabled this user.");
}
