import { getTableColumns, type SQL } from "drizzle-orm";
import { linkedIds } from "../agents/bindings.ts";
import { agentSkills } from "../agents/tables.ts";
import { auditOf } from "../platform/audit.ts";
import type { Database } from "../platform/database.ts";
import { owned } from "../platform/ownership.ts";
import { lastChangedFirst } from "../platform/paging.ts";
import type { Skill } from "./contracts.ts";
import { skills } from "./tables.ts";

/** The last changed first. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectSkills(database: Database, which: SQL | undefined) {
  const agentIds = linkedIds(agentSkills.agentId, agentSkills.skillId, skills.id);

  return database
    .select({ ...getTableColumns(skills), agentIds })
    .from(skills)
    .where(which)
    .orderBy(...lastChangedFirst(skills));
}

/** Without its agents, of which there may be thousands. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectOwnSkill(database: Database, ownerId: string, id: string) {
  return database
    .select()
    .from(skills)
    .where(owned(skills, ownerId, id));
}

export function toSkill(row: typeof skills.$inferSelect & { agentIds: string[] }): Skill {
  const { ownerId, ...fields } = row;
  const kind = row.remoteUrl ? "Remote" : "Local";

  return { ...fields, kind, contentPath: "", isBuiltIn: false, ...auditOf(row) };
}
