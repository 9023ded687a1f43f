import type { Services } from "../../platform/services.ts";
import { now } from "../../platform/time.ts";
import { fetchCard, type ReadCard } from "./card.ts";
import { type SealedCredential, sealCredentials } from "./connection.ts";
import type { Endpoint, EndpointSettings } from "./contracts.ts";

/** Where a remote agent is. Turns go by the card as it was last fetched. */
export interface StoredEndpoint extends ReadCard {
  cardUrl: string;
  cardFetchedAt: string;
  credentials: SealedCredential[];
}

/** Fetches the card only from a new address, so that an agent can be edited while it is down. */
export async function toStoredEndpoint(
  services: Services,
  { cardUrl, credentials: given }: EndpointSettings,
  stored?: StoredEndpoint | null,
): Promise<StoredEndpoint> {
  const credentials = await sealCredentials(services, given, stored?.credentials);

  return stored?.cardUrl === cardUrl
    ? { ...stored, credentials }
    : withNewCard(services, { cardUrl, credentials });
}

export async function withNewCard(
  services: Services,
  { cardUrl, credentials }: Pick<StoredEndpoint, "cardUrl" | "credentials">,
): Promise<StoredEndpoint> {
  const card = await fetchCard(services, cardUrl, credentials);

  return { ...card, cardUrl, cardFetchedAt: now(), credentials };
}

export function toEndpoint(stored: StoredEndpoint): Endpoint {
  const { card, cardFetchedAt, credentials, tenant: _, ...shown } = stored;

  return {
    ...shown,
    credentialHeaderNames: credentials.map(({ origin, headers }) => ({
      origin,
      names: Object.keys(headers),
    })),
    extra: { card, cardFetchedAt },
  };
}
