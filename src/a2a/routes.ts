import { type Context, Hono } from "hono";
import { etag } from "hono/etag";
import { findRunnable, listRunnable, type RunnableAgent } from "../agents/runnable.ts";
import { admitBearer } from "../auth/identify.ts";
import { publicOriginOf } from "../auth/origin.ts";
import { AgwException } from "../platform/errors.ts";
import type { AppEnv } from "../platform/route.ts";
import { advertisedPrefix, cardOf } from "./card.ts";
import { namedVersion } from "./versions.ts";

const cardPath = ".well-known/agent-card.json";

const cardHeaders = { "cache-control": "private, max-age=60", vary: "Authorization, A2A-Version" };

export function createA2aApp(): Hono<AppEnv> {
  const app = new Hono<AppEnv>();

  app.get("/.well-known/agents.json", etag(), async (context) => {
    const { services, caller } = await admitBearer(context);
    const agents = await listRunnable(services.database, caller);

    return context.json(
      agents.map((agent) => cardFor(context, agent)),
      200,
      cardHeaders,
    );
  });

  // AGW's clients know both.
  for (const prefix of [advertisedPrefix, "/api/a2a"]) {
    app.get(`${prefix}/:name/${cardPath}`, etag(), async (context) => {
      const { services, caller } = await admitBearer(context);
      const agent = await findRunnable(services.database, caller, context.req.param("name"));

      return context.json(cardFor(context, agent), 200, cardHeaders);
    });

    app.get(`${prefix}/${cardPath}`, () => {
      throw new AgwException(
        "RouteNotFound",
        `Each agent has its own card. End its address with a slash: ${prefix}/NAME/.`,
      );
    });

    app.post(`${prefix}/:name`, async (context) => {
      const { services, caller } = await admitBearer(context);
      const { serveRpc } = await import("./rpc.ts");
      const { req } = context;

      return serveRpc(req, { services, caller, name: req.param("name"), signal: req.raw.signal });
    });
  }

  return app;
}

/** A client that names no version is of 0.3. One of a later version finds ours in the card. */
function cardFor(context: Context<AppEnv>, agent: RunnableAgent): object {
  const version = (namedVersion(context.req) ?? "0.3") === "0.3" ? "0.3" : "1.0";

  return cardOf(agent, publicOriginOf(context), version);
}
