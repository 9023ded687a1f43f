import { getTableColumns, type SQL } from "drizzle-orm";
import { linkedIds } from "../../agents/bindings.ts";
import { agentMcpServers } from "../../agents/tables.ts";
import { auditOf } from "../../platform/audit.ts";
import type { Database } from "../../platform/database.ts";
import { lastChangedFirst } from "../../platform/paging.ts";
import { maskMap } from "../../platform/secret-maps.ts";
import { type McpServerRow, mcpServers } from "../tables.ts";
import type { McpServer } from "./contracts.ts";

const { tools: _, ...shownColumns } = getTableColumns(mcpServers);

/** The last changed first, and without their lists of tools, which may be large. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectMcpServers(database: Database, which: SQL | undefined) {
  const agentIds = linkedIds(agentMcpServers.agentId, agentMcpServers.mcpServerId, mcpServers.id);

  return database
    .select({ ...shownColumns, agentIds })
    .from(mcpServers)
    .where(which)
    .orderBy(...lastChangedFirst(mcpServers));
}

export function toMcpServer(row: Omit<McpServerRow, "tools"> & { agentIds: string[] }): McpServer {
  const { ownerId, agentIds, ...fields } = row;

  return {
    ...fields,
    headers: maskMap(row.headers),
    agentMcpToolServers: agentIds.map((agentId) => ({ agentId, mcpToolServerId: row.id })),
    command: null,
    arguments: [],
    workingDirectory: null,
    environmentVariables: {},
    ...auditOf(row),
  };
}
