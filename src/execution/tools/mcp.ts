import type { LimitFunction } from "p-limit";
import { findException } from "../../platform/errors.ts";
import type { Fetch } from "../../platform/outbound.ts";
import type { Services } from "../../platform/services.ts";
import { within } from "../../platform/time.ts";
import { type McpTool, openMcpSession } from "../../tools/mcp/client.ts";
import { type HeaderValues, toMcpConnection } from "../../tools/mcp/connection.ts";
import { refreshMcpTools } from "../../tools/mcp/tool-cache.ts";
import type { McpServerRow } from "../../tools/tables.ts";
import { toParameters } from "./mcp-schemas.ts";
import type { RemoteTool } from "./tool.ts";

/** A list older than this is still used, and fetched again for later turns. */
const toolListLifeMs = 5 * 60_000;

/** How long a turn waits for a server that it has no list of. The listing itself goes on. */
const listingPatienceMs = 5000;

/** OpenAI refuses a longer one. */
const maxDescriptionLength = 1024;

export interface OpenServer {
  id: string;
  name: string;
  /** Under the server's own names. */
  tools: RemoteTool[];
  /** Why it has no tools, for the user. */
  warning?: string;
  close(): Promise<void>;
}

/**
 * Does not connect before the first call, unless the server's tools are due to be listed. The
 * listings of one turn share a `limit`.
 */
export async function openServer(
  services: Services,
  server: McpServerRow,
  who: HeaderValues,
  fetch: Fetch,
  limit: LimitFunction,
): Promise<OpenServer> {
  const { id, name } = server;
  const connection = await toMcpConnection(server, services.vault, who);
  const session = openMcpSession(connection, fetch);

  const toTool = (tool: McpTool): RemoteTool => ({
    ...describeTool(tool),
    run: (values, signal) => session.call(tool.name, values, signal),
  });

  const opened = { id, name, close: session.close };

  try {
    return { ...opened, tools: (await listOf(services, server, limit)).map(toTool) };
  } catch (error) {
    const reason =
      findException(error)?.message ?? `The MCP server ${name} did not list its tools in time.`;

    return { ...opened, tools: [], warning: `${reason} The turn goes on without it.` };
  }
}

export function describeTool(tool: McpTool): Omit<RemoteTool, "run"> {
  return {
    kind: "remote",
    name: tool.name,
    description: tool.description.slice(0, maxDescriptionLength).toWellFormed(),
    parameters: toParameters(tool.inputSchema),
    approval: "byMode",
    isPlanSafe: tool.isReadOnly,
    isRepeatable: tool.isReadOnly || tool.isIdempotent,
  };
}

async function listOf(
  services: Services,
  server: McpServerRow,
  limit: LimitFunction,
): Promise<McpTool[]> {
  const { tools, toolsTime } = server;
  if (tools && Date.now() - Date.parse(toolsTime ?? "") < toolListLifeMs) return tools;

  const listing = limit(() => refreshMcpTools(services, server));
  listing.catch((error) =>
    services.log.error("mcp-listing-failed", error, { serverId: server.id }),
  );

  return tools ?? within(listingPatienceMs, () => listing);
}
