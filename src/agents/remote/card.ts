// Fetches an agent card of A2A 1.0 or 0.3, and chooses the interface to call.

import { z } from "zod";
import { readAtMost } from "../../platform/bodies.ts";
import { formatLimit, KiB } from "../../platform/bytes.ts";
import { AgwException, findException } from "../../platform/errors.ts";
import { isJsonObject, parseJson } from "../../platform/json.ts";
import { checkOutboundUrl } from "../../platform/outbound.ts";
import type { Services } from "../../platform/services.ts";
import { within } from "../../platform/time.ts";
import { type Connection, connect, type SealedCredential } from "./connection.ts";
import { type CardPreview, protocolBindings } from "./contracts.ts";

const maxCardBytes = 256 * KiB;
const timeoutMs = 15_000;

const wellKnownPath = ".well-known/agent-card.json";

export interface ReadCard extends CardPreview {
  /** What the interface wants named in each request, if anything. */
  tenant?: string;
}

const Text = z.string().nullish();

const Card = z.object({
  name: z.string(),
  capabilities: z.object({ streaming: z.boolean().nullish() }).nullish(),
  supportedInterfaces: z
    .array(
      z.object({ url: z.string(), protocolBinding: Text, protocolVersion: Text, tenant: Text }),
    )
    .nullish(),
  // 0.3 names its interfaces with these.
  url: Text,
  preferredTransport: Text,
  additionalInterfaces: z.array(z.object({ url: z.string(), transport: Text })).nullish(),
});

type Card = z.output<typeof Card>;

export async function fetchCard(
  services: Services,
  cardUrl: string,
  credentials: SealedCredential[],
): Promise<ReadCard> {
  const url = checkOutboundUrl(services.settings, cardUrl);
  const connection = await connect(services, credentials);

  const card = await within(timeoutMs, (signal) => download(connection, url, signal)).catch(
    (error) => {
      throw findException(error) ?? unreadable(`${url.origin} could not be reached in time.`);
    },
  );

  const { data } = Card.safeParse(card);
  if (!data || !isJsonObject(card)) throw unreadable(`${url.origin} sent JSON that is no card.`);

  const chosen = chooseInterface(data);
  const interfaceUrl = URL.parse(chosen.interfaceUrl, url.href)?.href ?? "";

  try {
    checkOutboundUrl(services.settings, interfaceUrl);
  } catch (error) {
    throw unreadable(`Its interface cannot be called. ${findException(error)?.message}`);
  }

  return { card, ...chosen, interfaceUrl, streaming: data.capabilities?.streaming ?? false };
}

/** An address that names no JSON file is a base, or else the card itself. */
async function requestCard(
  { fetch }: Connection,
  url: URL,
  signal: AbortSignal,
): Promise<Response> {
  const get = (address: URL): Promise<Response> =>
    fetch(address, { signal, headers: { accept: "application/json", "a2a-version": "1.0" } });

  if (url.pathname.endsWith(".json")) return get(url);

  const wellKnown = await get(wellKnownUnder(url));
  if (wellKnown.status !== 404) return wellKnown;
  await wellKnown.body?.cancel();

  const direct = await get(url);
  if (direct.ok) return direct;
  await direct.body?.cancel();

  return wellKnown;
}

async function download(connection: Connection, url: URL, signal: AbortSignal): Promise<unknown> {
  const response = await requestCard(connection, url, signal);

  if (!response.ok) {
    await response.body?.cancel();
    const isRefused = response.status === 401 || response.status === 403;
    const hint = isRefused ? " Check the credentials for that origin." : "";

    throw unreadable(`${url.origin} answered HTTP ${response.status}.${hint}`);
  }

  const body = await readAtMost(response, maxCardBytes);
  if (!body) throw unreadable(`It is larger than ${formatLimit(maxCardBytes)}.`);

  try {
    return parseJson(new TextDecoder().decode(await body.arrayBuffer()), "It");
  } catch (error) {
    throw unreadable(findException(error)?.message ?? "It is not JSON.");
  }
}

function wellKnownUnder(base: URL): URL {
  const url = new URL(base);
  url.pathname = `${base.pathname.replace(/\/$/, "")}/${wellKnownPath}`;

  return url;
}

/** The newest version, and within it the card's own order of preference. */
function chooseInterface(card: Card): Omit<ReadCard, "card" | "streaming"> {
  const offered = interfacesOf(card);

  for (const protocolVersion of ["1.0", "0.3"] as const) {
    for (const { url, tenant, ...named } of offered) {
      const protocolBinding = protocolBindings.find(
        (binding) => binding === (named.protocolBinding ?? "JSONRPC").toUpperCase(),
      );

      if (protocolBinding && (named.protocolVersion || "1.0")[0] === protocolVersion[0]) {
        return { interfaceUrl: url, protocolBinding, protocolVersion, tenant: tenant || undefined };
      }
    }
  }

  throw unreadable("It names no interface of A2A 1.0 or 0.3 over JSONRPC or HTTP+JSON.");
}

function interfacesOf(card: Card): NonNullable<Card["supportedInterfaces"]> {
  if (card.supportedInterfaces?.length) return card.supportedInterfaces;

  const main = card.url ? [{ url: card.url, transport: card.preferredTransport }] : [];

  return [...main, ...(card.additionalInterfaces ?? [])].map(({ url, transport }) => ({
    url,
    protocolBinding: transport,
    protocolVersion: "0.3",
  }));
}

function unreadable(reason: string): AgwException {
  return new AgwException("AgentCardUnreadable", `The agent card cannot be used. ${reason}`);
}
