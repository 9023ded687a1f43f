import type { Context } from "hono";
import type { AppEnv } from "../platform/route.ts";
import { readSettings } from "../platform/settings.ts";

/** The origin at which users reach this server. */
export function publicOriginOf({ env, req }: Context<AppEnv>): string {
  return readSettings(env).publicOrigin ?? new URL(req.url).origin;
}

export function isHttps({ env, req }: Context<AppEnv>): boolean {
  return (readSettings(env).publicOrigin ?? req.url).startsWith("https:");
}

/**
 * What the page that sent a request may use: also the user's cookie, only a token of its own, or
 * nothing. A request without an `Origin` is not from another origin's script.
 */
export function trustOf(context: Context<AppEnv>): "cookie" | "token" | "none" {
  const origin = context.req.header("origin")?.toLowerCase();
  if (origin === undefined) return "cookie";

  const { allowedOrigins, embeddingOrigins } = readSettings(context.env);
  const own = [new URL(context.req.url).origin, publicOriginOf(context)];
  if ([...own, ...allowedOrigins].includes(origin)) return "cookie";

  return embeddingOrigins.includes(origin) ? "token" : "none";
}
