// The gateway lists conversations by project. A person thinks of them as one list.
import pMap from "p-map";
import type { Client, Schemas } from "../../client/index.ts";
import { CommandError } from "../failure.ts";
import { findByName } from "../names.ts";

export type Listed = Schemas["ConversationSummary"] & { projectName: string };

export interface Filter {
  project?: string;
  search?: string;
  contextId?: string;
  limit: number;
}

const largestPage = 100;
const uuid = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The last active first. */
export async function listConversations(client: Client, filter: Filter): Promise<Listed[]> {
  const { project, limit, search, contextId } = filter;
  const all = await client.get("/api/projects");
  const projects = project === undefined ? all : [findByName(all, project, "project")];
  const pageSize = Math.min(limit, largestPage);

  async function listOf({ id, name }: Schemas["Project"]): Promise<Listed[]> {
    const listed: Listed[] = [];

    for (let pageIndex = 1; listed.length < limit; pageIndex++) {
      const { items } = await client.get("/api/projects/{projectId}/conversations", {
        path: { projectId: id },
        query: { pageIndex, pageSize, search, contextId },
      });

      listed.push(...items.map((item) => ({ ...item, projectName: name })));
      if (items.length < pageSize) break;
    }

    return listed;
  }

  return (await pMap(projects, listOf, { concurrency: 6 }))
    .flat()
    .sort((one, other) => Date.parse(other.updateTime) - Date.parse(one.updateTime))
    .slice(0, limit);
}

/** By id, or by words that only its title has. Without either, the last active one. */
export async function findConversation(client: Client, given = ""): Promise<Listed> {
  const text = given.trim();
  const filter = uuid.test(text) ? { contextId: text } : { search: text || undefined };
  const [found, another] = await listConversations(client, { ...filter, limit: 2 });

  if (!found) {
    throw new CommandError(
      text ? `No conversation matches "${text}".` : "You have no conversation.",
    );
  }
  if (text && another) {
    throw new CommandError(`Several titles have "${text}". Take an id from: agw conversations`);
  }

  return found;
}
