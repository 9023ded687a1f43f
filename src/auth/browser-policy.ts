import type { MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { AgwException } from "../platform/errors.ts";
import type { AppEnv } from "../platform/route.ts";
import { readSettings } from "../platform/settings.ts";
import { isHttps, trustOf } from "./origin.ts";

/** What an answer gets unless it says otherwise. A page brings its own content security policy. */
const defaultHeaders = Object.entries({
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
});

const addSecurityHeaders: MiddlewareHandler<AppEnv> = async (context, next) => {
  await next();

  // The headers of an upgrade, which a hub has answered, are immutable.
  const { status, headers } = context.res;
  if (status === 101) return;

  for (const [name, value] of defaultHeaders) {
    if (!headers.has(name)) headers.set(name, value);
  }
  if (status === 401) headers.set("www-authenticate", "Bearer");
  if (isHttps(context) && !readSettings(context.env).isDevelopment) {
    headers.set("strict-transport-security", "max-age=31536000");
  }
};

const sharing = {
  origin: (origin: string): string => origin,
  exposeHeaders: [
    "content-disposition",
    "mcp-session-id",
    "retry-after",
    "www-authenticate",
    "x-should-retry",
    "x-trace-id",
  ],
  maxAge: 600,
};

const shareWith = { cookie: cors({ ...sharing, credentials: true }), token: cors(sharing) };

/** Pages of an origin that is not listed can neither read, write nor open a socket. */
const checkOrigin: MiddlewareHandler<AppEnv> = (context, next) => {
  const { req } = context;
  if (req.header("origin") === undefined) return next();

  const trust = trustOf(context);
  const isUpgrade = req.header("upgrade") !== undefined;

  if (trust !== "none") return isUpgrade ? next() : shareWith[trust](context, next);
  if (!isUpgrade && (req.method === "GET" || req.method === "HEAD")) return next();

  throw new AgwException(
    "OriginNotAllowed",
    "This origin is in neither AGW_ALLOWED_ORIGINS nor AGW_EMBEDDING_ORIGINS.",
  );
};

export const browserPolicy = [addSecurityHeaders, checkOrigin];
