import { lt } from "drizzle-orm";
import type { Context } from "hono";
import { findException } from "../../platform/errors.ts";
import type { AppEnv } from "../../platform/route.ts";
import type { Services } from "../../platform/services.ts";
import { now, timeIn } from "../../platform/time.ts";
import { type Profile, writeFor } from "../accounts.ts";
import { hashToken, randomToken } from "../credentials.ts";
import { beginLogin } from "../logins.ts";
import { publicOriginOf } from "../origin.ts";
import { desktopCodes } from "../tables.ts";
import { consentPage } from "./consent-page.ts";
import { type DesktopDestination, type Destination, desktopUrl } from "./destination.ts";
import { LoginFailure } from "./failure.ts";
import { pendingLifetimeSeconds } from "./pending.ts";

const codeLifetimeSeconds = 2 * 60;

/** Lets in a user whom the provider and the allow-list have accepted. */
export async function completeLogin(
  context: Context<AppEnv>,
  services: Services,
  profile: Profile,
  destination: Destination,
): Promise<Response> {
  try {
    if (destination.client === "desktop") {
      return await grantCode(context, services, profile, destination);
    }

    await beginLogin(context, services.database, profile);

    return redirectTo(destination.returnPath);
  } catch (error) {
    if (findException(error)?.kind === "UserDisabled") {
      throw new LoginFailure("provisioning-failed", `The user sub:${profile.subject} is disabled.`);
    }

    services.log.error("failure", error);

    throw new LoginFailure(
      destination.client === "web" ? "session-creation-failed" : "grant-creation-failed",
      "The login could not be stored.",
    );
  }
}

async function grantCode(
  context: Context<AppEnv>,
  { database }: Services,
  profile: Profile,
  destination: DesktopDestination,
): Promise<Response> {
  const { loopbackPort: port, codeChallenge: challenge } = destination;
  const code = randomToken();

  const grant = {
    codeHash: await hashToken(code),
    loginProvider: profile.loginProvider ?? "",
    challenge,
    // A person who is asked needs time to read.
    expireTime: timeIn((port ? pendingLifetimeSeconds : codeLifetimeSeconds) * 1000),
  };

  const { displayName } = await writeFor(database, profile, (userId) => [
    database.delete(desktopCodes).where(lt(desktopCodes.expireTime, now())),
    database.insert(desktopCodes).values({ ...grant, userId }),
  ]);

  if (!port) return redirectTo(desktopUrl(destination, { code }));

  return consentPage(context, {
    account: profile.email ? `${displayName} (${profile.email})` : displayName,
    server: new URL(publicOriginOf(context)).host,
    port,
    allowUrl: desktopUrl(destination, { code }),
    cancelUrl: desktopUrl(destination, { error: "authorization-denied" }),
  });
}

/** Without a destination, the login's cookie could not be read. */
export function failLogin(
  context: Context<AppEnv>,
  { category, message }: LoginFailure,
  providerId: string,
  destination: Destination | undefined,
): Response {
  context.var.log.info("login-failed", { providerId, category, reason: message });

  return redirectTo(
    destination?.client === "desktop"
      ? desktopUrl(destination, { error: category })
      : `${publicOriginOf(context)}/login/?error=oidc-${category}`,
  );
}

export function redirectTo(location: string): Response {
  return new Response(null, { status: 302, headers: { location } });
}
