import type { Context } from "hono";
import { z } from "zod";
import { version } from "../package.json";
import { apiMajorVersion, successResponse } from "./platform/envelope.ts";
import type { AppEnv, RouteContract } from "./platform/route.ts";
import { createServices } from "./platform/services.ts";
import { readSettings } from "./platform/settings.ts";
import { statement } from "./platform/sql/drivers.ts";

/** A route that answers before the server is set up, and so gets no services. */
export interface StatusRoute extends RouteContract<"open"> {
  respond(context: Context<AppEnv>): Promise<Response>;
}

const Health = z
  .object({ status: z.enum(["live", "ready"]), hostProfile: z.string() })
  .meta({ id: "Health" });

const healthy = { description: "Healthy.", content: { "application/json": { schema: Health } } };

export const serverInfo: StatusRoute = {
  operationId: "getServerInfo",
  method: "get",
  path: "/api/server-info",
  summary: "Read the server's version, and whether it is set up",
  access: "open",
  data: z.object({
    serverVersion: z.string(),
    apiMajorVersion: z.literal(apiMajorVersion),
    initialized: z.boolean(),
    serverId: z.string().nullable(),
  }),

  async respond(context): Promise<Response> {
    const { env } = context;
    const initialized = readSettings(env).secrets !== undefined;

    return successResponse(context, {
      serverVersion: version,
      apiMajorVersion,
      initialized,
      serverId: null,
    });
  },
};

const live: StatusRoute = {
  operationId: "checkLive",
  method: "get",
  path: "/api/health/live",
  summary: "Check that the server runs",
  access: "open",
  responses: { 200: healthy },

  async respond({ env }): Promise<Response> {
    return Response.json({ status: "live", hostProfile: readSettings(env).hostRole });
  },
};

const ready: StatusRoute = {
  operationId: "checkReady",
  method: "get",
  path: "/api/health/ready",
  summary: "Check that the server is set up and reaches its database",
  access: "open",
  responses: { 200: healthy, 503: { description: "Not ready. The log says why." } },

  async respond(context): Promise<Response> {
    try {
      const { driver, settings } = createServices(context.env, context.var.log);
      await driver([statement("select 1")]);

      return Response.json({ status: "ready", hostProfile: settings.hostRole });
    } catch (error) {
      context.var.log.error("not-ready", error);

      return new Response(null, { status: 503 });
    }
  },
};

export const healthRoutes = [live, ready];
