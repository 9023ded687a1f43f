import type { SQL } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { administratorId } from "../platform/caller.ts";
import type { Database } from "../platform/database.ts";
import { newId } from "../platform/ids.ts";
import { now } from "../platform/time.ts";
import { projects } from "./tables.ts";

/** Where a turn runs when its caller names no project. */
export const defaultProjectName = "default-built-in";

/** Where the tasks of A2A callers run. */
export const a2aProjectName = "a2a";

/** AGW's clients know the ids of the administrator's pair. */
const builtInProjects = [
  { name: defaultProjectName, adminId: "11111111-1111-1111-1111-000000000001" },
  { name: a2aProjectName, adminId: "11111111-1111-1111-1111-000000000003" },
];

/** Every user has these two projects. Running this again changes nothing. */
export function insertBuiltInProjects(
  database: Database,
  ownerId: string | SQL,
): BatchItem<"sqlite"> {
  const rows = builtInProjects.map(({ name, adminId }) => ({
    id: ownerId === administratorId ? adminId : newId(),
    ownerId,
    name,
    isBuiltIn: true,
    tools: [],
    environmentVariables: {},
    createTime: now(),
  }));

  return database.insert(projects).values(rows).onConflictDoNothing();
}
