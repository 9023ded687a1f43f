import { type Context, Hono } from "hono";
import { findRunnable, listRunnable, type RunnableAgent } from "../agents/runnable.ts";
import { admitBearer } from "../auth/identify.ts";
import { AgwException } from "../platform/errors.ts";
import { toPublicError } from "../platform/log.ts";
import type { AppEnv } from "../platform/route.ts";
import { createCompletion } from "./completion.ts";
import { errorResponse } from "./respond.ts";

/** OpenAI's chat API under `/v1`, where each agent is a model. */
export function createOpenAiApp(): Hono<AppEnv> {
  return new Hono<AppEnv>()
    .onError((error, context) => errorResponse(toPublicError(error, context.var.log)))
    .get("/models/:name{.+}?", getModels)
    .post("/chat/completions", createCompletion)
    .all("*", () => {
      throw new AgwException(
        "RouteNotFound",
        "Only /v1/models and /v1/chat/completions are served.",
      );
    });
}

async function getModels(context: Context<AppEnv>): Promise<Response> {
  const { services, caller } = await admitBearer(context);
  const { database } = services;
  const name = context.req.param("name");

  return Response.json(
    name
      ? toModel(await findRunnable(database, caller, name))
      : { object: "list", data: (await listRunnable(database, caller)).map(toModel) },
  );
}

function toModel({ name, createTime }: RunnableAgent): object {
  const created = Math.floor(Date.parse(createTime) / 1000);

  return { id: name, object: "model", created, owned_by: "agw-edge" };
}
