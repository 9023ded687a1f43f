import { type Context, Hono } from "hono";
import { TrieRouter } from "hono/router/trie-router";
import { createA2aApp } from "./a2a/routes.ts";
import { browserPolicy } from "./auth/browser-policy.ts";
import { serveRoute } from "./auth/guard.ts";
import { consoleFiles } from "./console-files.ts";
import { healthRoutes, serverInfo } from "./health.ts";
import { connectToHub, hubPath } from "./hub/connect.ts";
import { serveMcp } from "./mcp/endpoint.ts";
import { createOpenAiApp } from "./openai/routes.ts";
import { createReference } from "./openapi/reference.ts";
import { failureResponse } from "./platform/envelope.ts";
import { AgwException } from "./platform/errors.ts";
import { toPublicError } from "./platform/log.ts";
import type { AppEnv, RouteContract } from "./platform/route.ts";
import type { HostRole } from "./platform/settings.ts";
import { routesByTag } from "./routes.ts";
import { connectRunner } from "./runners/connect.ts";
import { runnerPath } from "./runners/protocol.ts";
import { traceRequests } from "./trace.ts";

type App = Hono<AppEnv>;

/** The routes that a Worker of this role serves. */
export function createApp(role: HostRole): App {
  // By default Hono first tries to build a RegExp router, which cannot hold these routes.
  const app = new Hono<AppEnv>({ strict: false, router: new TrieRouter() });

  app.use(traceRequests, ...browserPolicy);
  app.onError((error, { var: { log } }) => failureResponse(toPublicError(error, log), log.traceId));
  app.notFound(() => {
    throw new AgwException("RouteNotFound", `This ${role} server has no such route.`);
  });

  for (const route of healthRoutes) mount(app, route, route.respond);
  if (role !== "DataPlane") mountControlPlane(app);
  if (role !== "ControlPlane") mountDataPlane(app);
  if (role !== "DataPlane") app.route("/", consoleFiles);

  return app;
}

/** The ways in which a turn is run. */
function mountDataPlane(app: App): void {
  app.on("ALL", [hubPath, `${hubPath}/negotiate`], connectToHub);
  app.get(runnerPath, connectRunner);
  app.route("/", createA2aApp());
  app.route("/v1", createOpenAiApp());
  app.all("/mcp", serveMcp);
}

function mountControlPlane(app: App): void {
  mount(app, serverInfo, serverInfo.respond);

  // The first match wins, so `/api/agents/paged` must come before `/api/agents/{id}`.
  const routes = Object.values(routesByTag)
    .flat()
    .sort((one, other) => one.path.split("{").length - other.path.split("{").length);

  for (const route of routes) mount(app, route, (context) => serveRoute(route, context));

  const serverRoutes = [serverInfo, ...healthRoutes, ...(routesByTag.Server ?? [])];
  app.route("/", createReference({ ...routesByTag, Server: serverRoutes }));
}

function mount(
  app: App,
  { method, path }: RouteContract,
  respond: (context: Context<AppEnv>) => Promise<Response>,
): void {
  app.on(method, path.replaceAll(/\{(\w+)\}/g, ":$1"), respond);
}
