import type { Route } from "../platform/route.ts";
import { agentRecordRoutes } from "./agent-routes.ts";
import { capabilityRoutes } from "./capability-routes.ts";
import { remoteAgentRoutes } from "./remote/routes.ts";
import { suggestionRoutes } from "./suggestion-routes.ts";

export const agentRoutes: Route[] = [
  ...agentRecordRoutes,
  ...capabilityRoutes,
  ...remoteAgentRoutes,
  ...suggestionRoutes,
];
