import type { Route } from "../platform/route.ts";
import { budgetRoutes } from "./budget-routes.ts";
import { dashboardRoutes } from "./dashboard-routes.ts";
import { turnRoutes } from "./turn-routes.ts";
import { usageReportRoutes } from "./usage-routes.ts";

export const usageRoutes: Route[] = [
  ...dashboardRoutes,
  ...usageReportRoutes,
  ...budgetRoutes,
  ...turnRoutes,
];
