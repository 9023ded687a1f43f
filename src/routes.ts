import { agentRoutes } from "./agents/routes.ts";
import { authRoutes } from "./auth/routes.ts";
import { backupRoutes } from "./conversations/backup-routes.ts";
import { conversationRoutes } from "./conversations/routes.ts";
import { databaseBackupRoutes } from "./maintenance/backup.ts";
import { restoreRoutes } from "./maintenance/restore.ts";
import { rotationRoutes } from "./maintenance/rotation.ts";
import type { Route } from "./platform/route.ts";
import { projectRoutes } from "./projects/routes.ts";
import { promptRoutes } from "./prompts/routes.ts";
import { providerRoutes } from "./providers/routes.ts";
import { runnerRoutes } from "./runners/routes.ts";
import { skillRoutes } from "./skills/routes.ts";
import { toolRoutes } from "./tools/routes.ts";
import { unofferedRoutes } from "./unoffered.ts";
import { usageRoutes } from "./usage/routes.ts";

/** The JSON API, by the heading under which its reference lists each route. */
export const routesByTag: Record<string, Route[]> = {
  Access: authRoutes,
  Providers: providerRoutes,
  Agents: agentRoutes,
  Projects: projectRoutes,
  Conversations: conversationRoutes,
  Usage: usageRoutes,
  Backup: [...databaseBackupRoutes, ...restoreRoutes, ...backupRoutes],
  Tools: toolRoutes,
  Runners: runnerRoutes,
  Skills: skillRoutes,
  "Quick prompts": promptRoutes,
  Server: rotationRoutes,
  "Not offered": unofferedRoutes,
};
