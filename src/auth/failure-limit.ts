import { and, count, desc, eq, gt, lte, sql } from "drizzle-orm";
import type { Context } from "hono";
import { expandIPv6 } from "hono/utils/ipaddr";
import { AgwException } from "../platform/errors.ts";
import type { AppEnv } from "../platform/route.ts";
import type { Services } from "../platform/services.ts";
import { now, timeIn } from "../platform/time.ts";
import { failures } from "./tables.ts";

const maxFailures = 5;
const windowMs = 15 * 60 * 1000;

/** What was tried. Each has its own count for each client. */
type Attempt = "password" | "Oidc" | "OAuth2" | "desktop";

export interface FailureLimit {
  /** Throws if the client has failed too often. */
  check(): Promise<void>;
  /**
   * Checks again and counts a failure, in one transaction. So of many guesses that arrive at once,
   * only those within the limit learn whether they were right.
   */
  settle(hasFailed: boolean): Promise<void>;
}

/** The counts are in the database, so they hold across isolates and restarts. */
export async function failureLimit(
  context: Context<AppEnv>,
  { database, vault }: Pick<Services, "database" | "vault">,
  attempt: Attempt,
): Promise<FailureLimit> {
  const source = await vault.sign(`failure ${attempt} ${networkOf(context)}`);

  // biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
  const selectBlocking = () =>
    database
      .select({ expireTime: failures.expireTime })
      .from(failures)
      .where(and(eq(failures.source, source), gt(failures.expireTime, now())))
      .orderBy(desc(failures.expireTime))
      .limit(1)
      .offset(maxFailures - 1);

  function refuseUntil([blocking]: { expireTime: string }[]): void {
    if (!blocking) return;

    const seconds = Math.max(1, Math.ceil((Date.parse(blocking.expireTime) - Date.now()) / 1000));

    // Hono carries the headers of `res` over to the answer that the error becomes.
    context.res.headers.set("retry-after", String(seconds));

    throw new AgwException(
      "TooManyAuthenticationAttempts",
      `Too many failed attempts from this address. Try again in ${Math.ceil(seconds / 60)} min.`,
    );
  }

  return {
    check: async () => refuseUntil(await selectBlocking()),

    async settle(hasFailed): Promise<void> {
      const counted = database
        .select({ total: count() })
        .from(failures)
        .where(eq(failures.source, source));
      const isCounted = sql`${Number(hasFailed)} and ${counted} < ${maxFailures}`;

      const [, blocking] = await database.batch([
        database.delete(failures).where(lte(failures.expireTime, now())),
        selectBlocking(),
        database
          .insert(failures)
          .select(sql`select ${source}, ${timeIn(windowMs)} where ${isCounted}`),
      ]);

      refuseUntil(blocking);
    },
  };
}

/** One IPv6 client has a whole /64 to choose its address from. */
function networkOf({ req }: Context<AppEnv>): string {
  const address = req.header("cf-connecting-ip") ?? "";

  return /^[\da-f]*:[\da-f:]+$/i.test(address) ? expandIPv6(address).slice(0, 19) : address;
}
