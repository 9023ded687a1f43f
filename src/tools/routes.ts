import { catalogueRoutes } from "./catalogue-routes.ts";
import { mcpServerRoutes } from "./mcp/routes.ts";

export const toolRoutes = [...catalogueRoutes, ...mcpServerRoutes];
