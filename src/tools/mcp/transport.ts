import type { Client, Transport } from "@modelcontextprotocol/client";
import { takingTurns } from "../../platform/bodies.ts";
import { formatLimit, MiB } from "../../platform/bytes.ts";
import type { Fetch } from "../../platform/outbound.ts";
import { unlessAborted, within } from "../../platform/time.ts";
import type { McpConnection } from "./connection.ts";
import { httpStatusIn } from "./failures.ts";

const maxAnswerBytes = 16 * MiB;
const maxListPages = 50;
const handshakeTimeoutMs = 20_000;
const farewellTimeoutMs = 2000;

/** How a server refuses the transport that it does not speak. */
const wrongTransportStatuses = [400, 404, 405];

/** One session with a server, after its handshake. */
export interface Channel {
  client: Client;
  /** Fires, with the reason, when no more answers can arrive. */
  broken: AbortSignal;
  /** Whether the server refused a request unread, because it no longer knows the session. */
  isExpiry(error: unknown): boolean;
  close(): Promise<void>;
}

/** Tries the configured transport and then the other, since people often pick the wrong one. */
export async function openChannel(
  connection: McpConnection,
  fetch: Fetch,
  signal: AbortSignal,
): Promise<Channel> {
  try {
    return await shakeHands(connection, fetch, signal);
  } catch (error) {
    if (!wrongTransportStatuses.includes(httpStatusIn(error) ?? 0)) throw error;
    const transportType = connection.transportType === "http" ? "sse" : "http";

    return shakeHands({ ...connection, transportType }, fetch, signal).catch(() => {
      throw error;
    });
  }
}

async function shakeHands(
  { transportType, url, headers }: McpConnection,
  fetch: Fetch,
  signal: AbortSignal,
): Promise<Channel> {
  const sdk = await import("@modelcontextprotocol/client");
  const breaker = new AbortController();
  const options = { fetch: boundAnswers(fetch, breaker), requestInit: { headers } };

  const streamable =
    transportType === "http"
      ? new sdk.StreamableHTTPClientTransport(new URL(url), {
          ...options,
          fetch: withoutListening(options.fetch),
        })
      : undefined;
  const transport: Transport = streamable ?? new sdk.SSEClientTransport(new URL(url), options);

  const client = new sdk.Client(
    { name: "agw-edge", version: "1" },
    { listMaxPages: maxListPages, versionNegotiation: { mode: streamable ? "auto" : "legacy" } },
  );

  try {
    await within(handshakeTimeoutMs, () => unlessAborted(client.connect(transport), signal));
  } catch (error) {
    await transport.close();
    throw error;
  }

  if (streamable) failUnanswered(streamable);

  // An SSE session ends with its stream. The transport would reconnect without a handshake.
  client.onerror = (error): void => {
    if (!(error instanceof sdk.SseError)) return;
    breaker.abort(new Error("The connection was lost."));
    void client.close();
  };

  return {
    client,
    broken: breaker.signal,

    isExpiry(error): boolean {
      if (streamable && !streamable.sessionId) return false;
      const status = httpStatusIn(error);

      // The specification says 404, but servers built on the SDK's samples say 400.
      return status === 404 || (status === 400 && /session/i.test(String(error)));
    },

    async close(): Promise<void> {
      if (streamable?.sessionId) {
        await within(farewellTimeoutMs, () => streamable.terminateSession()).catch(() => {});
      }
      await client.close();
    },
  };
}

/** Fails a request whose stream ends without its answer, which the SDK would wait for. */
function failUnanswered(transport: Transport): void {
  const send = transport.send.bind(transport);
  const error = { code: -32000, message: "The connection was lost." };

  transport.send = (message, options): Promise<void> =>
    send(message, {
      ...options,
      onRequestStreamEnd(): void {
        // The client drops a second answer to a request.
        if ("id" in message) transport.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
      },
    });
}

/** Limits the size of answers, counted from the latest request: one SSE stream carries them all. */
function boundAnswers(fetch: Fetch, breaker: AbortController): Fetch {
  let received = 0;

  function count(chunk: Uint8Array): number {
    received += chunk.byteLength;
    if (received > maxAnswerBytes) {
      breaker.abort(new Error(`Its answer is larger than ${formatLimit(maxAnswerBytes)}.`));
    }
    breaker.signal.throwIfAborted();

    return received;
  }

  return async (input, init) => {
    received = 0;
    const response = await fetch(input, init);
    const { body } = response;

    return body ? new Response(takingTurns(body, maxAnswerBytes, count), response) : response;
  };
}

/** Declines the standing stream for notifications, which would keep a conversation awake. */
function withoutListening(fetch: Fetch): Fetch {
  return async (input, init) => {
    const isListening = init?.method === "GET" && !new Headers(init.headers).has("last-event-id");

    return isListening ? new Response(null, { status: 405 }) : fetch(input, init);
  };
}
