import type { Context } from "hono";
import type { Caller } from "../platform/caller.ts";
import { dispatch } from "../platform/dispatch.ts";
import { AgwException } from "../platform/errors.ts";
import type { Access, AppEnv, Route } from "../platform/route.ts";
import { createServices, type Services } from "../platform/services.ts";
import { now } from "../platform/time.ts";
import {
  authenticationRequired,
  credentialByHash,
  toCaller,
  type ValidCredential,
} from "./credentials.ts";
import { checkCsrfToken } from "./csrf.ts";
import { identify, offersOf } from "./identify.ts";
import { noteUse } from "./last-use.ts";
import { rideAlong } from "./ride-along.ts";

/**
 * Whose each recently seen token was, by its hash. This is only a guess, which lets a read start
 * before the token is checked. It never stands in for the check.
 */
const lastSeen = new Map<string, ValidCredential>();
const maxRemembered = 10_000;

/** Finds out who calls, refuses those whom the route is not for, and runs it. */
export async function serveRoute(route: Route, context: Context<AppEnv>): Promise<Response> {
  const services = createServices(context.env, context.var.log);
  const offers = await offersOf(context);

  const [first] = offers;
  const guess = first && lastSeen.get(first.tokenHash);
  if (first && guess?.kind === first.kind && isRead(route)) {
    const response = await readAsGuessed(route, context, services, first.tokenHash, guess);
    if (response) return response;

    lastSeen.delete(first.tokenHash);
  }

  const credential = await identify(services.database, offers);
  const caller = credential && toCaller(credential);
  checkAccess(route.access, caller);

  if (credential) {
    if (lastSeen.size >= maxRemembered) lastSeen.clear();
    lastSeen.set(credential.tokenHash, credential);
    noteUse(context, services.database, credential);
  }

  if (route.method !== "get" && route.access !== "open" && caller?.accessMode === "cookie") {
    await checkCsrfToken(context, services.vault, caller);
  }

  return dispatch(route, context, services, caller);
}

/** The steps of a provider login are GETs too, but must never run twice. */
function isRead({ method, access, responses }: Route): boolean {
  return method === "get" && !(access === "open" && responses);
}

/** Runs a read and the token's check in one round trip. Gives nothing if the guess was wrong. */
async function readAsGuessed(
  route: Route,
  context: Context<AppEnv>,
  services: Services,
  tokenHash: string,
  guess: ValidCredential,
): Promise<Response | undefined> {
  const caller = toCaller(guess);
  let confirmed: ValidCredential | undefined;
  let isWrong = false;

  const check = credentialByHash({ tokenHash, now: now() });
  const { database, confirm } = rideAlong(services.driver, check, ([found]) => {
    confirmed = found;
    isWrong = !found || JSON.stringify(toCaller(found)) !== JSON.stringify(caller);
    if (isWrong) throw authenticationRequired();
  });

  try {
    try {
      checkAccess(route.access, caller);
      return await dispatch(route, context, { ...services, database }, caller);
    } finally {
      // Neither a result nor a refusal leaves before the check is back.
      await confirm();
      if (confirmed) noteUse(context, services.database, confirmed);
    }
  } catch (error) {
    if (isWrong) return undefined;
    throw error;
  }
}

function checkAccess(access: Access, caller: Caller | undefined): void {
  if (access === "open") return;
  if (!caller) throw authenticationRequired();

  if (access === "login" && caller.accessMode !== "cookie") {
    throw new AgwException(
      "InteractiveAdminRequired",
      "Sign in for this: an API key cannot do it.",
    );
  }
  if (access === "manage" && caller.scope !== "manage") {
    throw new AgwException(
      "ScopeInsufficient",
      "This key has the `run` scope: it runs agents, but cannot read or change configuration.",
    );
  }
  if (access === "admin" && !caller.isAdmin) {
    throw new AgwException(
      "AdministratorRequired",
      "Only an administrator may do this, and not with a key of the `run` scope.",
    );
  }
}
