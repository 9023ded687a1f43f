import { and, eq } from "drizzle-orm";
import { z } from "zod";
import type { Database } from "../../platform/database.ts";
import { invalidField } from "../../platform/fields.ts";
import { Id } from "../../platform/ids.ts";
import { found, owned } from "../../platform/ownership.ts";
import { route } from "../../platform/route.ts";
import { Agent } from "../contracts.ts";
import { agents } from "../tables.ts";
import { selectAgents, toAgent } from "../views.ts";
import { fetchCard } from "./card.ts";
import { sealCredentials } from "./connection.ts";
import { CardPreview, EndpointSettings } from "./contracts.ts";
import { type StoredEndpoint, withNewCard } from "./endpoint.ts";

async function endpointOf(
  database: Database,
  ownerId: string,
  id: string,
): Promise<StoredEndpoint> {
  const rows = await database
    .select({ endpoint: agents.a2aEndpoint })
    .from(agents)
    .where(owned(agents, ownerId, id));

  const { endpoint } = found(rows, "agent");
  if (!endpoint) throw invalidField("agentId", "is not a remote A2A agent");

  return endpoint;
}

const previewCard = route(
  {
    operationId: "previewAgentCard",
    method: "post",
    path: "/api/agents/a2a-card/preview",
    summary: "Fetch a remote agent's card, and save nothing",
    access: "manage",
    body: z
      .object({
        ...EndpointSettings.shape,
        agentId: Id.nullish().describe("The agent whose stored credentials to use."),
      })
      .meta({ example: { cardUrl: "https://agents.example.com/.well-known/agent-card.json" } }),
    data: CardPreview,
    errors: ["ResourceNotFound", "InvalidUrl", "AgentCardUnreadable"],
  },
  async (input) => {
    const { database, caller, body } = input;
    const stored = body.agentId ? await endpointOf(database, caller.userId, body.agentId) : null;

    const credentials = await sealCredentials(input, body.credentials, stored?.credentials);
    const { tenant: _, ...preview } = await fetchCard(input, body.cardUrl, credentials);

    return preview;
  },
);

const refreshCard = route(
  {
    operationId: "refreshAgentCard",
    method: "post",
    path: "/api/agents/a2a-card/refresh",
    summary: "Fetch a remote agent's card again, and use it from the next turn on",
    access: "manage",
    body: z
      .object({ agentId: Id })
      .meta({ example: { agentId: "019b7a3e-7e55-7a01-9d3c-6b2f84c0a5e1" } }),
    data: Agent,
    errors: ["ResourceNotFound", "InvalidUrl", "AgentCardUnreadable"],
  },
  async (input) => {
    const { database, caller, body } = input;
    const stored = await endpointOf(database, caller.userId, body.agentId);
    const a2aEndpoint = await withNewCard(input, stored);
    const isTheAgent = eq(agents.id, body.agentId);

    // This is no edit, so `updateTime` stays. So does an edit that was saved during the fetch.
    const [, rows] = await database.batch([
      database
        .update(agents)
        .set({ a2aEndpoint })
        .where(and(isTheAgent, eq(agents.a2aEndpoint, stored))),
      selectAgents(database, isTheAgent),
    ]);

    return toAgent(found(rows, "agent"));
  },
);

export const remoteAgentRoutes = [previewCard, refreshCard];
