import { z } from "zod";
import { Timestamp } from "./platform/audit.ts";
import { type Route, route } from "./platform/route.ts";
import { now } from "./platform/time.ts";

// This server has none of these things. AGW's clients ask for them as a page loads, and show an
// error unless they get a list.

function emptyList(operationId: string, path: string, things: string): Route {
  return route(
    {
      operationId,
      method: "get",
      path,
      summary: `An empty list: this server has no ${things}`,
      access: "run",
      data: z.array(z.unknown()).max(0),
    },
    async () => [],
  );
}

const getAcpRegistry = route(
  {
    operationId: "getAcpRegistry",
    method: "get",
    path: "/api/agents/acp-registry",
    summary: "An empty registry: this server installs no ACP agents",
    access: "run",
    data: z.object({
      sourceUrl: z.literal(""),
      fetchedAt: Timestamp,
      agents: z.array(z.unknown()).max(0),
    }),
  },
  async () => ({ sourceUrl: "" as const, fetchedAt: now(), agents: [] }),
);

const streamNotifications = route(
  {
    operationId: "streamNotifications",
    method: "get",
    path: "/api/notifications/stream",
    summary: "No stream: this server has no notifications",
    access: "run",
    responses: { 204: { description: "Tells an `EventSource` not to connect again." } },
  },
  async () => new Response(null, { status: 204 }),
);

export const unofferedRoutes = [
  emptyList("listAgentflows", "/api/agentflows", "Agentflows"),
  emptyList("listConnections", "/api/integrations/connections", "integrations"),
  emptyList("listNotifications", "/api/notifications/list", "notifications"),
  getAcpRegistry,
  streamNotifications,
];
