import { eq, sql } from "drizzle-orm";
import { agentMcpServers, agents } from "../../agents/tables.ts";
import { invalidField } from "../../platform/fields.ts";
import { newId } from "../../platform/ids.ts";
import { checkOutboundUrl } from "../../platform/outbound.ts";
import { found, owned, ownedAmong } from "../../platform/ownership.ts";
import { type Edited, failIfChanged, recordChanged } from "../../platform/preconditions.ts";
import { mask, sealHeaders } from "../../platform/secret-maps.ts";
import type { Services } from "../../platform/services.ts";
import { now } from "../../platform/time.ts";
import { explain, writeThenRead } from "../../platform/writes.ts";
import { type McpServerRow, mcpServers } from "../tables.ts";
import type { McpServer, McpServerSettings, NewMcpServer } from "./contracts.ts";
import { checkRestrictionsHold } from "./renaming.ts";
import { checkNoneIsShared } from "./stdio.ts";
import { hasTarget } from "./tool-cache.ts";
import { selectMcpServers, toMcpServer } from "./views.ts";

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

  await checkRestrictionsHold(database, ownerId, { from: stored.name, to: columns.name });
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
