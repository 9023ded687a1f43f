import type { MiddlewareHandler } from "hono";
import { createLog } from "./platform/log.ts";
import type { AppEnv } from "./platform/route.ts";

/** Gives each request a trace id and a log. Logs writes and failures, without their query. */
export const traceRequests: MiddlewareHandler<AppEnv> = async (context, next) => {
  const log = createLog();
  const startedAt = Date.now();

  context.set("log", log);
  await next();

  const { method, path } = context.req;
  const { status, headers } = context.res;

  // The headers of an upgrade, which a hub has answered, are immutable.
  if (status !== 101) headers.set("x-trace-id", log.traceId);

  if (method !== "GET" || status >= 400) {
    log.info("request", { method, path, status, durationMs: Date.now() - startedAt });
  }
};
