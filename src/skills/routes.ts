import type { Route } from "../platform/route.ts";
import { skillFileRoutes } from "./file-routes.ts";
import { skillRecordRoutes } from "./skill-routes.ts";

export const skillRoutes: Route[] = [...skillRecordRoutes, ...skillFileRoutes];
