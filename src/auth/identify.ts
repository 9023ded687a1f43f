import type { Context } from "hono";
import { chainOf } from "../platform/call-chain.ts";
import type { Caller } from "../platform/caller.ts";
import type { Database } from "../platform/database.ts";
import type { AppEnv } from "../platform/route.ts";
import { createServices, type Services } from "../platform/services.ts";
import { now } from "../platform/time.ts";
import {
  authenticationRequired,
  credentialByHash,
  hashToken,
  toCaller,
  tokenPrefixes,
  type ValidCredential,
} from "./credentials.ts";
import { noteUse } from "./last-use.ts";
import { loginTokenOf } from "./logins.ts";
import { trustOf } from "./origin.ts";

/** A token that a request offers. A login's token is no key, and a key is no login. */
export interface Offer {
  kind: ValidCredential["kind"];
  tokenHash: string;
}

export function bearerTokenOf(context: Context<AppEnv>): string | undefined {
  return /^bearer +(\S+)$/i.exec(context.req.header("authorization") ?? "")?.[1];
}

export async function bearerOffer(token: string): Promise<Offer> {
  const kind = token.startsWith(tokenPrefixes.embedding) ? "embedding" : "key";

  return { kind, tokenHash: await hashToken(token) };
}

/** In order of precedence: the cookie beats a key. */
export async function offersOf(
  context: Context<AppEnv>,
  token: string | undefined = bearerTokenOf(context),
): Promise<Offer[]> {
  const bearer = token ? [await bearerOffer(token)] : [];
  const login = loginTokenOf(context);
  if (!login || trustOf(context) !== "cookie") return bearer;

  // A browser adds its cookies to every WebSocket. An embedded page must never act as whoever is
  // signed in to the gateway in that browser, not even once its token has expired.
  if (bearer[0]?.kind === "embedding") return bearer;

  return [{ kind: "login", tokenHash: await hashToken(login) }, ...bearer];
}

/** The first of the offers that is valid now. */
export async function identify(
  database: Database,
  offers: Offer[],
): Promise<(ValidCredential & Offer) | undefined> {
  for (const offer of offers) {
    const [[found]] = await database.batch([credentialByHash({ ...offer, now: now() })]);
    if (found?.kind === offer.kind) return { ...found, ...offer };
  }

  return undefined;
}

/** What a request works with once its caller is known. */
export interface Admitted {
  services: Services;
  caller: Caller;
}

/** For the protocols that programs speak, which take a Bearer key and never the cookie. */
export async function admitBearer(context: Context<AppEnv>): Promise<Admitted> {
  const services = createServices(context.env, context.var.log);
  const token = bearerTokenOf(context);
  const offers = token ? [await bearerOffer(token)] : [];
  const caller = await authenticate(context, services.database, offers);

  return { services, caller: { ...caller, calledBy: chainOf(context.req.raw) } };
}

/** For the ways in that are not routes of the JSON API. Throws unless an offer is valid. */
export async function authenticate(
  context: Context<AppEnv>,
  database: Database,
  offers: Offer[],
): Promise<Caller> {
  const credential = await identify(database, offers);
  if (!credential) throw authenticationRequired();

  noteUse(context, database, credential);

  return toCaller(credential);
}
