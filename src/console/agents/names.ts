import type { Schemas } from "agw-edge/client";
import { client } from "../api/client.ts";

/** The most that the API gives at once. */
const pageSize = 100;

export function agentLabel({ displayName, name }: Schemas["AgentListItem"]): string {
  return displayName || name;
}

/** A name for addresses and commands, made from the one that people see. */
export function addressNameOf(displayName: string): string {
  const words = displayName.toLowerCase().match(/[\p{L}\p{N}]+/gu);

  return words?.join("-").slice(0, 60) ?? "agent";
}

/** Such a name that neither one of the user's agents has, disabled ones too, nor a shared one. */
export async function freeAgentName(displayName: string): Promise<string> {
  const search = addressNameOf(displayName);
  const [own, shared] = await Promise.all([
    client.get("/api/agents/paged", { query: { search, pageSize } }),
    client.get("/api/agents", { query: { search, owner: "others", limit: pageSize } }),
  ]);
  const taken = new Set([...own.items, ...shared].map(({ name }) => name));

  // With more namesakes than a page shows, a number beyond them all is the likeliest to be free.
  for (let count = own.total > pageSize ? own.total + 1 : 1; ; count++) {
    const name = count === 1 ? search : `${search}-${count}`;
    if (!taken.has(name)) return name;
  }
}
