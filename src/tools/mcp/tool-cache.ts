import { and, eq, type SQL } from "drizzle-orm";
import { createOutboundFetch } from "../../platform/outbound.ts";
import type { Services } from "../../platform/services.ts";
import { now } from "../../platform/time.ts";
import { type McpServerRow, mcpServers } from "../tables.ts";
import { listMcpTools, type McpTool } from "./client.ts";
import { toMcpConnection } from "./connection.ts";

type Target = Pick<McpServerRow, "transportType" | "url" | "headers">;

/**
 * Lists the server's tools and keeps the list in its row. One list serves every caller, so it is
 * always asked for in the name of the server's owner.
 */
export async function refreshMcpTools(
  { database, settings, vault }: Pick<Services, "database" | "settings" | "vault">,
  server: Target & Pick<McpServerRow, "id" | "ownerId" | "name">,
): Promise<McpTool[]> {
  const connection = await toMcpConnection(server, vault, { userId: server.ownerId });
  const tools = await listMcpTools(connection, createOutboundFetch(settings));

  await database
    .update(mcpServers)
    .set({ tools, toolsTime: now() })
    .where(and(eq(mcpServers.id, server.id), hasTarget(server)));

  return tools;
}

/** Whether a row has this address and these headers, on which its list of tools depends. */
export function hasTarget({ transportType, url, headers }: Target): SQL | undefined {
  return and(
    eq(mcpServers.transportType, transportType),
    eq(mcpServers.url, url),
    eq(mcpServers.headers, headers),
  );
}
