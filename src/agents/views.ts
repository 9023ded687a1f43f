import { getTableColumns, isNotNull, type SQL } from "drizzle-orm";
import { auditOf } from "../platform/audit.ts";
import type { Database } from "../platform/database.ts";
import { maskMap } from "../platform/secret-maps.ts";
import { boundIdColumns, type Holder } from "./bindings.ts";
import type { Agent, AgentListItem } from "./contracts.ts";
import { systemKind } from "./kinds.ts";
import { toEndpoint } from "./remote/endpoint.ts";
import { agentMcpServers, agentSkills, agents } from "./tables.ts";

export const agentHolder: Holder = {
  table: agents,
  mcpToolServerIds: { holderId: agentMcpServers.agentId, targetId: agentMcpServers.mcpServerId },
  skillIds: { holderId: agentSkills.agentId, targetId: agentSkills.skillId },
};

const { responseSchema, a2aEndpoint, changeTime, ...commonColumns } = getTableColumns(agents);

const listColumns = {
  ...commonColumns,
  ...boundIdColumns(agentHolder),
  hasResponseSchema: isNotNull(responseSchema).mapWith(Boolean),
};

/** Without the response schemas and agent cards, which may be large. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectListItems(database: Database, which: SQL | undefined) {
  return database.select(listColumns).from(agents).where(which);
}

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectAgents(database: Database, which: SQL | undefined) {
  return database
    .select({ ...listColumns, responseSchema, a2aEndpoint })
    .from(agents)
    .where(which);
}

type ListRow = Awaited<ReturnType<typeof selectListItems>>[number];

/** A shared agent as other users see it: enough to choose it, with every setting blank. */
export function toSharedItem(row: ListRow): AgentListItem {
  return {
    id: row.id,
    name: row.name,
    displayName: row.displayName,
    description: row.description,
    enable: row.enable,
    isShared: row.isShared,
    type: row.externalAgentKind === systemKind.kind ? 0 : 1,
    externalAgentKind: row.externalAgentKind,
    systemPrompt: "",
    modelProviderId: null,
    modelOptions: null,
    maxSteps: null,
    enableSummary: false,
    summaryModelProviderId: null,
    tools: [],
    toolPolicies: null,
    extra: null,
    environmentVariables: {},
    agentMcpToolServers: [],
    agentSkillRelations: [],
    agentConnectionRelations: [],
    resultFormat: row.hasResponseSchema ? "json" : "markdown",
    ...auditOf(row),
  };
}

export function toListItem(row: ListRow): AgentListItem {
  const agentId = row.id;

  return {
    ...toSharedItem(row),
    systemPrompt: row.systemPrompt,
    modelProviderId: row.linkId,
    modelOptions: row.modelOptions,
    maxSteps: row.maxSteps,
    enableSummary: row.enableSummary,
    summaryModelProviderId: row.summaryLinkId,
    tools: row.tools,
    toolPolicies: row.toolPolicies,
    extra: row.extra,
    environmentVariables: maskMap(row.environmentVariables),
    agentMcpToolServers: row.mcpToolServerIds.map((id) => ({ agentId, mcpToolServerId: id })),
    agentSkillRelations: row.skillIds.map((id) => ({ agentId, skillId: id })),
  };
}

export function toAgent(row: Awaited<ReturnType<typeof selectAgents>>[number]): Agent {
  return {
    ...toListItem(row),
    responseSchema: row.responseSchema,
    a2aEndpoint: row.a2aEndpoint && toEndpoint(row.a2aEndpoint),
  };
}
