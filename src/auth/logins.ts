import { and, eq, type SQL } from "drizzle-orm";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { CookieOptions } from "hono/utils/cookie";
import type { Database } from "../platform/database.ts";
import type { AppEnv } from "../platform/route.ts";
import type { Services } from "../platform/services.ts";
import { timeIn } from "../platform/time.ts";
import { type Account, writeFor } from "./accounts.ts";
import { deleteExpired, hashToken, newCredential } from "./credentials.ts";
import { isHttps } from "./origin.ts";
import { revoke } from "./revocation.ts";
import { credentials } from "./tables.ts";

const cookieName = "agw.session";

/** A login slides: it is renewed when it is used in the second half of this time. */
export const loginLifetimeMs = 12 * 60 * 60 * 1000;

/** However much it is used, so that the identity provider and the allow-list are asked again. */
export const longestLoginMs = 30 * 24 * 60 * 60 * 1000;

export function cookieOptions(context: Context<AppEnv>, sameSite: "Lax" | "Strict"): CookieOptions {
  return { httpOnly: true, path: "/", sameSite, secure: isHttps(context) };
}

export function loginTokenOf(context: Context<AppEnv>): string | undefined {
  return getCookie(context, cookieName);
}

/** Also ends the login whose cookie the new one replaces, since no logout could reach it later. */
export async function beginLogin(
  context: Context<AppEnv>,
  database: Database,
  account: Account,
): Promise<void> {
  const { token, row } = await newCredential("login");
  const expireTime = timeIn(loginLifetimeMs);
  const isReplaced = await isLoginOf(context);

  await writeFor(database, account, (userId) => [
    deleteExpired(database, "login"),
    database.delete(credentials).where(isReplaced),
    database.insert(credentials).values({ ...row, userId, expireTime }),
  ]);

  setCookie(context, cookieName, token, cookieOptions(context, "Lax"));
}

export async function endLogin(
  context: Context<AppEnv>,
  services: Services,
  userId: string,
): Promise<void> {
  await revoke(services, userId, await isLoginOf(context));

  deleteCookie(context, cookieName, cookieOptions(context, "Lax"));
}

async function isLoginOf(context: Context<AppEnv>): Promise<SQL | undefined> {
  const tokenHash = await hashToken(loginTokenOf(context) ?? "");

  return and(eq(credentials.tokenHash, tokenHash), eq(credentials.kind, "login"));
}
