import type { Route } from "../platform/route.ts";
import { discoveryRoutes } from "./discovery/routes.ts";
import { linkRoutes } from "./link-routes.ts";
import { modelRoutes } from "./model-routes.ts";
import { providerRecordRoutes } from "./provider-routes.ts";

export const providerRoutes: Route[] = [
  ...providerRecordRoutes,
  ...discoveryRoutes,
  ...modelRoutes,
  ...linkRoutes,
];
