// Finds what the user has named on the command line.
import type { Client, Schemas } from "../client/index.ts";
import { CommandError } from "./failure.ts";
import { firstNames } from "./terminal/text.ts";

const maxSearchLength = 200;

interface Named {
  id: string;
  name: string;
}

export async function findAgent(client: Client, given: string): Promise<Schemas["AgentListItem"]> {
  // The whole list may have megabytes, so it is read only if a search does not find the name.
  const search = given.trim().slice(0, maxSearchLength);
  const near = await client.get("/api/agents", { query: { search } });
  const isNear = near.some(({ name }) => name.toLowerCase() === given.trim().toLowerCase());

  return findByName(isNear ? near : await client.get("/api/agents"), given, "agent");
}

export async function findProject(client: Client, given: string): Promise<Named> {
  return findByName(await client.get("/api/projects"), given, "project");
}

/** By id or name. Letter case counts only where it tells two names apart. */
export function findByName<Item extends Named>(items: Item[], given: string, noun: string): Item {
  const text = given.trim();
  const folded = text.toLowerCase();
  const alike = items.filter(({ id, name }) => id === folded || name.toLowerCase() === folded);

  const found = alike.length === 1 ? alike[0] : alike.find(({ name }) => name === text);
  if (found) return found;

  const names = (alike.length > 0 ? alike : items).map(({ name }) => name);

  throw new CommandError(
    `There is no ${noun} "${text}". You have: ${firstNames(names) || "none yet"}.`,
  );
}
