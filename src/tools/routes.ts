import type { Route } from "../platform/route.ts";
import { catalogueRoutes } from "./catalogue-routes.ts";
import { mcpServerRoutes } from "./mcp/routes.ts";

export const toolRoutes: Route[] = [...catalogueRoutes, ...mcpServerRoutes];
