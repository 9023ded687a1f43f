import { getTableColumns, type SQL } from "drizzle-orm";
import { boundIdColumns, type Holder } from "../agents/bindings.ts";
import { auditOf } from "../platform/audit.ts";
import type { Database } from "../platform/database.ts";
import { maskMap } from "../platform/secret-maps.ts";
import type { Project } from "./contracts.ts";
import { projectMcpServers, projectSkills, projects } from "./tables.ts";

export const projectHolder: Holder = {
  table: projects,
  mcpToolServerIds: {
    holderId: projectMcpServers.projectId,
    targetId: projectMcpServers.mcpServerId,
  },
  skillIds: { holderId: projectSkills.projectId, targetId: projectSkills.skillId },
};

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectProjects(database: Database, which: SQL | undefined) {
  return database
    .select({ ...getTableColumns(projects), ...boundIdColumns(projectHolder) })
    .from(projects)
    .where(which);
}

export function toProject(row: Awaited<ReturnType<typeof selectProjects>>[number]): Project {
  const projectId = row.id;

  return {
    id: projectId,
    name: row.name,
    type: row.isBuiltIn ? 1 : 0,
    description: row.description,
    workspace: row.workspace,
    extraSetting: row.extraSetting,
    additionalDirectories: row.additionalDirectories,
    retentionDays: row.retentionDays,
    tools: row.tools,
    environmentVariables: maskMap(row.environmentVariables),
    projectMcpToolServers: row.mcpToolServerIds.map((id) => ({ projectId, mcpToolServerId: id })),
    projectSkillRelations: row.skillIds.map((id) => ({ projectId, skillId: id })),
    projectConnectionRelations: [],
    ...auditOf(row),
  };
}
