import type { Route } from "../platform/route.ts";
import { budgetRoutes } from "./budget-routes.ts";
import { getDashboard } from "./dashboard-routes.ts";
import { listTurnReports } from "./turn-routes.ts";
import { getUsage } from "./usage-routes.ts";

export const usageRoutes: Route[] = [getDashboard, getUsage, ...budgetRoutes, listTurnReports];
