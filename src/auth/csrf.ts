import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { timingSafeEqual } from "hono/utils/buffer";
import type { Caller } from "../platform/caller.ts";
import { AgwException } from "../platform/errors.ts";
import type { AppEnv } from "../platform/route.ts";
import type { Vault } from "../platform/vault.ts";
import { randomToken } from "./credentials.ts";
import { cookieOptions } from "./logins.ts";

const cookieName = "agw.antiforgery";

/** The token is tied to the browser's cookie and to the user who is signed in. */
function tokenFor(vault: Vault, cookie: string, caller: Caller | undefined): Promise<string> {
  const userId = caller?.accessMode === "cookie" ? caller.userId : "";

  return vault.sign(`csrf ${userId} ${cookie}`);
}

export function issueCsrfToken(
  context: Context<AppEnv>,
  vault: Vault,
  caller: Caller | undefined,
): Promise<string> {
  const cookie = getCookie(context, cookieName) ?? randomToken();
  setCookie(context, cookieName, cookie, cookieOptions(context, "Strict"));

  return tokenFor(vault, cookie, caller);
}

export async function checkCsrfToken(
  context: Context<AppEnv>,
  vault: Vault,
  caller: Caller | undefined,
): Promise<void> {
  const cookie = getCookie(context, cookieName);
  const token = context.req.header("x-csrf-token");
  const expected = cookie && (await tokenFor(vault, cookie, caller));
  if (token && expected && (await timingSafeEqual(token, expected))) return;

  throw new AgwException(
    "CsrfCheckFailed",
    "The X-CSRF-TOKEN header is missing or stale. Get a token from /api/auth/antiforgery.",
  );
}
