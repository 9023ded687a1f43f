import type { Tool } from "@modelcontextprotocol/client";
import { fitsIn, formatLimit, MiB } from "../../platform/bytes.ts";
import type { Fetch } from "../../platform/outbound.ts";
import { unlessAborted, within } from "../../platform/time.ts";
import type { McpConnection } from "./connection.ts";
import { resultToText } from "./content.ts";
import { toMcpFailure } from "./failures.ts";
import { type Channel, openChannel } from "./transport.ts";

export interface McpTool {
  name: string;
  description: string;
  inputSchema: Record<string, unknown>;
  isReadOnly: boolean;
  isIdempotent: boolean;
}

export interface McpResult {
  content: string;
  isError: boolean;
}

export interface McpSession {
  /** Waits as long as the signal allows, and then throws its reason. */
  call(name: string, args: Record<string, unknown>, signal: AbortSignal): Promise<McpResult>;
  /** Never throws. */
  close(): Promise<void>;
}

/** The list is kept in the server's row, and D1 stores at most 2 MB a row. */
const maxToolListBytes = 1 * MiB;

/** For the handshake and all pages together. */
const listingTimeoutMs = 30_000;

/** The SDK always sets a timer, and this is the longest that one can be. */
const noTimeout = 2 ** 31 - 1;

export async function listMcpTools(connection: McpConnection, fetch: Fetch): Promise<McpTool[]> {
  let channel: Channel | undefined;

  try {
    const listed = await within(listingTimeoutMs, async (signal) => {
      channel = await openChannel(connection, fetch, signal);

      return channel.client.listTools(undefined, {
        signal: AbortSignal.any([signal, channel.broken]),
        cacheMode: "bypass",
      });
    });

    // Such a tool runs only as a task, which this client does not start.
    const callable = listed.tools.filter((tool) => tool.execution?.taskSupport !== "required");
    const tools = [...new Map(callable.map((tool) => [tool.name, toMcpTool(tool)])).values()];

    if (!fitsIn(JSON.stringify(tools), maxToolListBytes)) {
      throw new Error(`Its list of tools is larger than ${formatLimit(maxToolListBytes)}.`);
    }

    return tools;
  } catch (error) {
    throw toMcpFailure(connection, channel?.broken.reason ?? error);
  } finally {
    await channel?.close();
  }
}

/** Connects at the first call. A call is repeated only if the server has refused it unread. */
export function openMcpSession(connection: McpConnection, fetch: Fetch): McpSession {
  const closing = new AbortController();
  // A channel that has been replaced stays open, for the calls that are still on it.
  const opened: Promise<Channel>[] = [];
  let current: Promise<Channel> | undefined;

  function connect(): Promise<Channel> {
    closing.signal.throwIfAborted();
    const opening = openChannel(connection, fetch, closing.signal);

    opened.push(opening);
    opening.then(
      ({ broken }) => broken.addEventListener("abort", () => retire(opening)),
      () => retire(opening),
    );

    return opening;
  }

  function retire(opening: Promise<Channel>): void {
    if (current === opening) current = undefined;
  }

  async function attempt(
    params: { name: string; arguments: Record<string, unknown> },
    signal: AbortSignal,
    mayRepeat: boolean,
  ): Promise<McpResult> {
    current ??= connect();
    const opening = current;
    const { client, broken, isExpiry } = await unlessAborted(opening, signal);

    try {
      const options = { signal: AbortSignal.any([signal, broken]), timeout: noTimeout };
      const result = await client.callTool(params, options);

      return { content: resultToText(result), isError: result.isError === true };
    } catch (error) {
      if (!isExpiry(error)) throw broken.reason ?? error;
      retire(opening);
      if (!mayRepeat) throw error;

      return attempt(params, signal, false);
    }
  }

  return {
    call: (name, args, signal) =>
      attempt({ name, arguments: args }, signal, true).catch((error) => {
        throw signal.reason ?? toMcpFailure(connection, error);
      }),

    async close(): Promise<void> {
      closing.abort();
      await Promise.allSettled(opened.splice(0).map(async (opening) => (await opening).close()));
    },
  };
}

export function toMcpTool({ name, title, description, inputSchema, annotations }: Tool): McpTool {
  return {
    name,
    description: description ?? title ?? "",
    inputSchema,
    isReadOnly: annotations?.readOnlyHint === true,
    isIdempotent: annotations?.idempotentHint === true,
  };
}
