import { and, eq, gt, isNull, lt, not, or, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { base64url } from "jose";
import type { Caller, Scope } from "../platform/caller.ts";
import { type Database, precompile } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { now } from "../platform/time.ts";
import { credentials, users } from "./tables.ts";

/** 32 random bytes as 43 characters. */
export function randomToken(): string {
  return base64url.encode(crypto.getRandomValues(new Uint8Array(32)));
}

export async function sha256(text: string): Promise<Uint8Array> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
}

export async function hashToken(token: string): Promise<string> {
  return (await sha256(token)).toHex();
}

export const tokenPrefixes = { login: "", key: "agw_", embedding: "agwe_" };

type Kind = keyof typeof tokenPrefixes;

/** A token to hand out once, and the part of its row that every kind has. */
export async function newCredential(kind: Kind): Promise<{
  token: string;
  row: { id: string; kind: Kind; tokenHash: string; createTime: string };
}> {
  const token = tokenPrefixes[kind] + randomToken();

  return {
    token,
    row: { id: newId(), kind, tokenHash: await hashToken(token), createTime: now() },
  };
}

/** Not for keys: an expired one stays in its owner's list. */
export function deleteExpired(database: Database, kind: Exclude<Kind, "key">): BatchItem<"sqlite"> {
  return database
    .delete(credentials)
    .where(and(eq(credentials.kind, kind), lt(credentials.expireTime, now())));
}

export interface ValidCredential {
  id: string;
  kind: Kind;
  userId: string;
  scope: Scope;
  agentIds: string[] | null;
  expireTime: string | null;
  lastUsedTime: string | null;
  isAdmin: boolean;
  subject: string | null;
}

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
function selectValid(database: Database, which: SQL) {
  const { id, kind, userId, scope, agentIds, expireTime, lastUsedTime } = credentials;
  const { isAdmin, subject, isDisabled } = users;
  const isCurrent = or(isNull(expireTime), gt(expireTime, sql.placeholder("now")));

  return database
    .select({ id, kind, userId, scope, agentIds, expireTime, lastUsedTime, isAdmin, subject })
    .from(credentials)
    .innerJoin(users, eq(users.id, userId))
    .where(and(which, isCurrent, not(isDisabled)));
}

/** The credential `credentialId`, if it is valid at `now`. Also serves as a subquery. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectCredential(database: Database) {
  return selectValid(database, eq(credentials.id, sql.placeholder("credentialId")));
}

export const credentialById = precompile(selectCredential);

export const credentialByHash = precompile((database) =>
  selectValid(database, eq(credentials.tokenHash, sql.placeholder("tokenHash"))),
);

export function toCaller(credential: ValidCredential): Caller {
  const { id, kind, userId, scope, isAdmin, subject, agentIds } = credential;

  return {
    userId,
    isAdmin: isAdmin && scope === "manage",
    accessMode: kind === "login" ? "cookie" : "bearer",
    credentialId: id,
    scope,
    ...(kind === "embedding" && { externalId: subject ?? "", agentIds: agentIds ?? [] }),
  };
}

export function authenticationRequired(): AgwException {
  return new AgwException("AuthenticationRequired", "Sign in, or send a valid API key.");
}

/** For callers that stay connected. Throws if the credential has ended meanwhile. */
export async function confirmCaller(database: Database, { credentialId }: Caller): Promise<void> {
  const [[credential]] = await database.batch([credentialById({ credentialId, now: now() })]);
  if (!credential) throw authenticationRequired();
}
