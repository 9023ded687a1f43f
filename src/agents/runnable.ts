// The agents that a caller may run, for the ways in that address an agent by its name.

import { and, eq, sql } from "drizzle-orm";
import type { Caller } from "../platform/caller.ts";
import { type Database, precompile } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { mayRun, mayRunValues } from "./sharing.ts";
import { agents } from "./tables.ts";

/** Holds nothing that the user of a shared agent may not see. */
export type RunnableAgent = Pick<typeof agents.$inferSelect, keyof typeof columns>;

const columns = {
  id: agents.id,
  name: agents.name,
  displayName: agents.displayName,
  description: agents.description,
  externalAgentKind: agents.externalAgentKind,
  responseSchema: agents.responseSchema,
  createTime: agents.createTime,
};

const all = precompile((database) =>
  database.select(columns).from(agents).where(mayRun).orderBy(agents.name),
);

const named = precompile((database) =>
  database
    .select(columns)
    .from(agents)
    .where(and(eq(agents.name, sql.placeholder("name")), mayRun)),
);

const namedInAnyCase = precompile((database) =>
  database
    .select(columns)
    .from(agents)
    .where(and(sql`${agents.name} = ${sql.placeholder("name")} collate nocase`, mayRun))
    .limit(2),
);

export async function listRunnable(database: Database, caller: Caller): Promise<RunnableAgent[]> {
  const [rows] = await database.batch([all(mayRunValues(caller))]);

  return rows;
}

/** The name may be typed in another letter case, as long as only one agent fits it. */
export async function findRunnable(
  database: Database,
  caller: Caller,
  given: string,
): Promise<RunnableAgent> {
  const values = { ...mayRunValues(caller), name: given.trim() };

  const [[exact]] = await database.batch([named(values)]);
  if (exact) return exact;

  const [[one, other]] = await database.batch([namedInAnyCase(values)]);
  if (one && !other) return one;

  throw new AgwException(
    "AgentNotFound",
    one && other
      ? `That may mean the agent ${one.name} or ${other.name}.`
      : `You have no enabled agent named ${JSON.stringify(values.name.slice(0, 200))}.`,
  );
}
