// Policies know a server by its name, so a new name could free its tools from `off` or `ask`.

import { and, eq, isNotNull } from "drizzle-orm";
import { agents, type ToolPolicy } from "../../agents/tables.ts";
import type { Database } from "../../platform/database.ts";
import { invalidField } from "../../platform/fields.ts";
import { qualifiedName } from "../names.ts";

interface Renaming {
  from: string;
  to: string;
}

/** Any agent of the owner counts, since a project may bring it the server. */
export async function checkRestrictionsHold(
  database: Database,
  ownerId: string,
  renaming: Renaming,
): Promise<void> {
  if (renaming.from === renaming.to) return;

  const rows = await database
    .select({ name: agents.name, policies: agents.toolPolicies })
    .from(agents)
    .where(and(eq(agents.ownerId, ownerId), isNotNull(agents.toolPolicies)));

  for (const { name, policies } of rows) {
    const entries = Object.entries(policies ?? {});
    const byName = new Map(entries.map(([key, policy]) => [key.toLowerCase(), policy]));

    for (const [key, policy] of entries) {
      const newKey = renamed(key, renaming);
      if (!newKey || holds(policy, byName.get(newKey.toLowerCase()))) continue;

      throw invalidField(
        "name",
        `the agent ${name} has the policy ${policy} for ${key}. Give it that for ${newKey} first`,
      );
    }
  }
}

/** Gives nothing for a key that names neither the server nor one of its tools by the server's name. */
function renamed(key: string, { from, to }: Renaming): string | undefined {
  const prefix = qualifiedName(from, "").toLowerCase();

  if (key.toLowerCase() === from.toLowerCase()) return to;

  return key.toLowerCase().startsWith(prefix)
    ? qualifiedName(to, key.slice(prefix.length))
    : undefined;
}

function holds(before: ToolPolicy, after: ToolPolicy | undefined): boolean {
  return before === "allow" || after === before || after === "off";
}
