import { eq, getTableColumns, type SQL, sql } from "drizzle-orm";
import { linkedIds } from "../../agents/equipment.ts";
import { agentMcpServers, agents } from "../../agents/tables.ts";
import { auditOf, now } from "../../platform/audit.ts";
import type { Database } from "../../platform/database.ts";
import { invalidField } from "../../platform/fields.ts";
import { newId } from "../../platform/ids.ts";
import { checkOutboundUrl } from "../../platform/outbound.ts";
import { found, owned, ownedAmong } from "../../platform/ownership.ts";
import { lastChangedFirst } from "../../platform/paging.ts";
import { type Edited, failIfChanged, recordChanged } from "../../platform/preconditions.ts";
import { mask, maskMap, sealHeaders } from "../../platform/secret-maps.ts";
import type { Services } from "../../platform/services.ts";
import { explain, writeThenRead } from "../../platform/writes.ts";
import type { McpServer, McpServerSettings, NewMcpServer } from "../contracts.ts";
import { type McpServerRow, mcpServers } from "../tables.ts";
import { checkNoneIsShared } from "./stdio.ts";
import { hasTarget } from "./tool-cache.ts";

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

export async function createMcpServer(
  services: Services,
  ownerId: string,
  { agentIds, ...settings }: NewMcpServer,
): Promise<McpServer> {
  const { database } = services;
  const id = newId();
  const row = { id, ownerId, createTime: now(), ...(await columnsOf(services, settings)) };

  // An agent that is deleted after the check is left out, just as if the delete had come second.
  const bindings = database
    .select({ agentId: agents.id, mcpServerId: sql<string>`${id}`.as("mcp_server_id") })
    .from(agents)
    .where(ownedAmong(agents, ownerId, agentIds));

  if (agentIds.length > 0) {
    const known = new Set((await bindings).map(({ agentId }) => agentId));
    const unknown = agentIds.find((agentId) => !known.has(agentId));
    if (unknown) throw invalidField("agentIds", `there is no agent ${unknown}`);
  }
  if (row.transportType === "stdio") await checkNoneIsShared(database, agentIds, "agentIds");

  const [rows] = await writeThenRead(
    database,
    [database.insert(mcpServers).values(row), database.insert(agentMcpServers).select(bindings)],
    [selectMcpServers(database, eq(mcpServers.id, id))],
  );

  return toMcpServer(found(rows, "MCP server"));
}

export async function updateMcpServer(
  services: Services,
  ownerId: string,
  edited: Edited,
  settings: McpServerSettings,
): Promise<McpServer> {
  const { database } = services;
  const isThisOne = owned(mcpServers, ownerId, edited.id);
  const stored = found(await selectMcpServers(database, isThisOne), "MCP server");
  const columns = await columnsOf(services, settings, stored);

  if (columns.transportType === "stdio") {
    await checkNoneIsShared(database, stored.agentIds, "transportType");
  }

  // A mask must not bring back a secret that has been replaced since it was read.
  const keepsSecrets = Object.values(settings.headers ?? {}).includes(mask);
  const unchanged = keepsSecrets ? hasTarget(stored) : undefined;

  const update = database
    .update(mcpServers)
    .set({
      ...columns,
      tools: sql`case when ${hasTarget(columns)} then ${mcpServers.tools} end`,
      toolsTime: sql`case when ${hasTarget(columns)} then ${mcpServers.toolsTime} end`,
      updateTime: now(),
    })
    .where(isThisOne);

  const [rows] = await writeThenRead(
    database,
    [...failIfChanged(database, mcpServers, edited, unchanged), update],
    [selectMcpServers(database, isThisOne)],
  ).catch(explain({ "NOT NULL": () => recordChanged("MCP server") }));

  return toMcpServer(found(rows, "MCP server"));
}

async function columnsOf(
  { settings, vault }: Services,
  { transportType, url: address, headers, command, ...fields }: McpServerSettings,
  stored?: Pick<McpServerRow, "url" | "headers">,
): Promise<Pick<McpServerRow, Exclude<keyof McpServerSettings, "command">>> {
  if (transportType === "stdio") {
    if (command) {
      const problem = "is set on the runner, as `agw runner --mcp NAME=COMMAND`. Leave it out here";
      throw invalidField("command", problem);
    }

    return { ...fields, transportType, url: "", headers: {} };
  }
  if (!address) throw invalidField("url", "is required", "McpHttpUrlRequired");

  const url = checkOutboundUrl(settings, address).href;
  const kept = stored?.url === url ? stored.headers : {};

  return { ...fields, transportType, url, headers: await sealHeaders(vault, headers ?? {}, kept) };
}
