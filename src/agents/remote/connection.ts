// The credentials of a remote agent. Its card may name any host, so each is tied to an origin.

import { invalidField } from "../../platform/fields.ts";
import { checkingEveryHop, checkOutboundUrl, type Fetch } from "../../platform/outbound.ts";
import { toSafeReason } from "../../platform/reasons.ts";
import { openMap, type SealedMap, sealHeaders } from "../../platform/secret-maps.ts";
import type { Services } from "../../platform/services.ts";
import type { EndpointSettings } from "./contracts.ts";

export interface SealedCredential {
  origin: string;
  headers: SealedMap;
}

export interface Connection {
  fetch: Fetch;
  /** What the other side has said about a failure, without the credentials. */
  toReason(text: string): string;
}

export async function sealCredentials(
  { vault, settings }: Services,
  given: EndpointSettings["credentials"],
  stored: SealedCredential[] = [],
): Promise<SealedCredential[]> {
  if (!given) return stored;
  const sealed: SealedCredential[] = [];

  for (const { origin: address, headers } of given) {
    const { origin } = checkOutboundUrl(settings, address);
    const isOfOrigin = (credential: SealedCredential): boolean => credential.origin === origin;

    if (sealed.some(isOfOrigin)) throw invalidField("credentials", `name ${origin} twice`);
    sealed.push({
      origin,
      headers: await sealHeaders(vault, headers, stored.find(isOfOrigin)?.headers),
    });
  }

  return sealed;
}

export async function connect(
  { vault, settings }: Services,
  credentials: SealedCredential[],
): Promise<Connection> {
  const byOrigin = new Map<string, Record<string, string>>();
  for (const { origin, headers } of credentials) {
    byOrigin.set(origin, await openMap(vault, headers));
  }

  const secrets = [...byOrigin.values()].flatMap(Object.values);

  const send: Fetch = (url, init) => {
    const headers = new Headers(init?.headers);
    const own = byOrigin.get(new URL(String(url)).origin) ?? {};
    for (const [name, value] of Object.entries(own)) headers.set(name, value);

    return fetch(url, { ...init, headers });
  };

  return {
    fetch: checkingEveryHop((address) => checkOutboundUrl(settings, address), send),
    toReason: (text) => toSafeReason(text, secrets),
  };
}
