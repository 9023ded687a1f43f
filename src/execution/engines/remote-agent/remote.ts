// The official client, on the one interface that was chosen from the agent's card.

import { AgentCard } from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { A2AError } from "@a2a-js/sdk/errors";
import type { ReadCard } from "../../../agents/remote/card.ts";
import type { Connection } from "../../../agents/remote/connection.ts";
import { maxMessageBytes } from "../../../conversations/input.ts";
import { readAtMost } from "../../../platform/bodies.ts";
import { formatLimit } from "../../../platform/bytes.ts";
import { AgwException, causeChain, findException } from "../../../platform/errors.ts";
import type { Fetch } from "../../../platform/outbound.ts";

export interface Remote {
  client: Client;
  url: string;
  canStream: boolean;
  /** An error of the client, or the agent's own words, fit to be shown. */
  describe(problem: unknown): string;
}

export async function openRemote(card: ReadCard, connection: Connection): Promise<Remote> {
  const { interfaceUrl: url, protocolBinding, protocolVersion, tenant, streaming } = card;
  const options = { fetchImpl: guarded(connection.fetch), legacyCompat: { enabled: true } };

  const factory = new ClientFactory({
    transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
  });

  const client = await factory.createFromAgentCard(
    AgentCard.fromJSON({
      supportedInterfaces: [{ url, protocolBinding, protocolVersion, tenant }],
      capabilities: { streaming },
    }),
  );

  return {
    client,
    url,
    canStream: streaming,
    describe: (problem) =>
      connection.toReason((refusalIn(problem) ?? causeChain(problem)[0])?.message ?? `${problem}`),
  };
}

/** The answer, if one came, that asking again would not change. */
export function refusalIn(error: unknown): Error | undefined {
  return (
    findException(error) ??
    causeChain(error).find(
      (cause) => cause instanceof A2AError && cause.reason !== "INTERNAL_ERROR",
    )
  );
}

export function remoteFailure(message: string): AgwException {
  return new AgwException("RemoteAgentFailed", message);
}

/** The client limits the size of a streamed event, and reads any other answer whole. */
function guarded(fetch: Fetch): Fetch {
  return async (input, init) => {
    const response = await fetch(input, init);
    const { ok, status, headers } = response;

    if (status === 401 || status === 403) {
      await response.body?.cancel();
      throw remoteFailure(`It answered HTTP ${status}. Check the credentials for its origin.`);
    }
    if (!response.body || (ok && headers.get("content-type")?.startsWith("text/event-stream"))) {
      return response;
    }

    const body = await readAtMost(response, maxMessageBytes);
    if (!body) throw remoteFailure(`Its answer is larger than ${formatLimit(maxMessageBytes)}.`);

    return new Response(body, response);
  };
}
