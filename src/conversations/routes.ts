import type { Route } from "../platform/route.ts";
import { changeRoutes } from "./change-routes.ts";
import { codingAgentRoutes } from "./coding-agent-routes.ts";
import { exportRoutes } from "./export-routes.ts";
import { historyRoutes } from "./history-routes.ts";
import { listRoutes } from "./list-routes.ts";

export const conversationRoutes: Route[] = [
  ...listRoutes,
  ...historyRoutes,
  ...exportRoutes,
  ...changeRoutes,
  ...codingAgentRoutes,
];
