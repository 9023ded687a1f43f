import { and, eq, gt, not, sql } from "drizzle-orm";
import { base64url } from "jose";
import { z } from "zod";
import { inList } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { route } from "../platform/route.ts";
import type { Services } from "../platform/services.ts";
import { violates } from "../platform/sql/drivers.ts";
import { now } from "../platform/time.ts";
import { authenticationRequired, hashToken, sha256 } from "./credentials.ts";
import { failureLimit } from "./failure-limit.ts";
import { bearerOffer, bearerTokenOf, identify } from "./identify.ts";
import { newKey } from "./keys.ts";
import { revoke } from "./revocation.ts";
import { credentials, desktopCodes, users } from "./tables.ts";

const DesktopKey = z
  .object({
    token: z.string(),
    tokenId: Id,
    userId: z.string(),
    displayName: z.string(),
    loginProvider: z.string(),
  })
  .meta({ id: "DesktopKey" });

const exchange = route(
  {
    operationId: "exchangeDesktopCode",
    method: "post",
    path: "/api/auth/desktop/exchange",
    summary: "Trade a one-time code for an API key",
    description: "The code comes from a login with `client=desktop`.",
    access: "open",
    body: z
      .object({ code: z.string().nullish(), codeVerifier: z.string().nullish() })
      .meta({ example: { code: "c".repeat(43), codeVerifier: "v".repeat(43) } }),
    data: DesktopKey,
    errors: ["DesktopLoginInvalid", "TooManyAuthenticationAttempts"],
  },
  async ({ context, body, ...services }) => {
    const limit = await failureLimit(context, services, "desktop");
    await limit.check();

    const key = await redeem(services, body.code ?? "", body.codeVerifier ?? "");
    if (key) return key;

    await limit.settle(true);
    throw new AgwException(
      "DesktopLoginInvalid",
      "The code is unknown, used or expired, or the verifier is not its own. Sign in again.",
    );
  },
);

/** Uses up the code and makes the key in one transaction. A wrong verifier leaves the code. */
async function redeem(
  { database, settings }: Services,
  code: string,
  verifier: string,
): Promise<z.output<typeof DesktopKey> | undefined> {
  if (!/^[\w.~-]{43,128}$/.test(verifier)) return undefined;

  const challenge = base64url.encode(await sha256(verifier));
  const isTheCode = eq(desktopCodes.codeHash, await hashToken(code));

  const selectGrant = database
    .select({
      userId: desktopCodes.userId,
      loginProvider: desktopCodes.loginProvider,
      displayName: users.displayName,
    })
    .from(desktopCodes)
    .innerJoin(users, eq(users.id, desktopCodes.userId))
    .where(
      and(
        isTheCode,
        eq(desktopCodes.challenge, challenge),
        gt(desktopCodes.expireTime, now()),
        inList(
          desktopCodes.loginProvider,
          settings.loginProviders.map(({ id }) => id),
        ),
        not(users.isDisabled),
      ),
    );

  const { token, row } = await newKey(`Desktop ${crypto.randomUUID().replaceAll("-", "")}`);

  try {
    const [[grant]] = await database.batch([
      selectGrant,
      database
        .insert(credentials)
        .values({ ...row, userId: sql`(select user_id from ${selectGrant})` }),
      database.delete(desktopCodes).where(isTheCode),
    ]);

    return grant && { ...grant, token, tokenId: row.id };
  } catch (error) {
    // Without a grant the key has no user, which undoes the batch.
    if (violates(error, "NOT NULL")) return undefined;
    throw error;
  }
}

const logout = route(
  {
    operationId: "revokeOwnKey",
    method: "post",
    path: "/api/auth/desktop/logout",
    summary: "Revoke the key that makes this call",
    description: "Takes the key or embedding token in `Authorization`. A cookie does not count.",
    access: "open",
    errors: ["AuthenticationRequired"],
  },
  async ({ context, ...services }) => {
    const token = bearerTokenOf(context);
    const key = token && (await identify(services.database, [await bearerOffer(token)]));
    if (!key) throw authenticationRequired();

    await revoke(services, key.userId, eq(credentials.id, key.id));
  },
);

export const desktopRoutes = [exchange, logout];
