import { and, eq, gt } from "drizzle-orm";
import type { Context } from "hono";
import type { Database } from "../platform/database.ts";
import type { AppEnv } from "../platform/route.ts";
import { now, timeIn } from "../platform/time.ts";
import type { ValidCredential } from "./credentials.ts";
import { loginLifetimeMs, longestLoginMs } from "./logins.ts";
import { credentials } from "./tables.ts";

/** How far a key's last-used time may lag, so that few requests write. */
const lastUsedStepMs = 5 * 60 * 1000;

/** Renews a login, or stamps a key, when that is due. The request does not wait for it. */
export function noteUse(
  context: Context<AppEnv>,
  database: Database,
  credential: ValidCredential,
): void {
  const write = dueWrite(database, credential);

  if (write) {
    context.executionCtx.waitUntil(
      write.catch((error) => context.var.log.error("note-use", error)),
    );
  }
}

function dueWrite(
  database: Database,
  { id, kind, expireTime, lastUsedTime }: ValidCredential,
): Promise<unknown> | undefined {
  if (kind === "key" && (lastUsedTime ?? "") < timeIn(-lastUsedStepMs)) {
    return database.update(credentials).set({ lastUsedTime: now() }).where(eq(credentials.id, id));
  }

  if (kind === "login" && (expireTime ?? "") < timeIn(loginLifetimeMs / 2)) {
    const mayGoOn = gt(credentials.createTime, timeIn(loginLifetimeMs - longestLoginMs));

    return database
      .update(credentials)
      .set({ expireTime: timeIn(loginLifetimeMs) })
      .where(and(eq(credentials.id, id), mayGoOn));
  }

  return undefined;
}
