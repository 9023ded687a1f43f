import type { Context } from "hono";
import { v5 as idFrom } from "uuid";
import { kindOf, systemKind } from "../agents/kinds.ts";
import { findRunnable } from "../agents/runnable.ts";
import { admitBearer } from "../auth/identify.ts";
import { keepJanitorGoing } from "../conversations/erasure.ts";
import { followTurn, stopOnAbort } from "../conversations/following.ts";
import { maxMessageBytes } from "../conversations/input.ts";
import { callConversation } from "../conversations/object.ts";
import { bind } from "../platform/binding.ts";
import { readJson } from "../platform/bodies.ts";
import { emptyId, newId } from "../platform/ids.ts";
import { canonicalJson } from "../platform/json.ts";
import type { AppEnv } from "../platform/route.ts";
import { CompletionRequest } from "./contracts.ts";
import { briefOf, loadMessages } from "./one-off.ts";
import { Reply } from "./reply.ts";
import { respondInChunks, respondWhole } from "./respond.ts";

/** Runs the request as a one-off conversation. */
export async function createCompletion(context: Context<AppEnv>): Promise<Response> {
  const { services, caller } = await admitBearer(context);
  const { env, database, log } = services;
  const { signal } = context.req.raw;

  const request = bind(CompletionRequest, await readJson(context.req.raw, maxMessageBytes));
  const agent = await findRunnable(database, caller, request.model);
  const brief = briefOf(request, agent, caller);
  const { input, earlier } = await loadMessages(services, request);

  const idempotencyKey = context.req.header("idempotency-key");
  const { conversationId, turnId } = idsOf(request, idempotencyKey);
  const key = { ownerId: caller.userId, conversationId };

  const following = await callConversation(env, key, "start", {
    caller,
    turnId,
    input,
    agentId: agent.id,
    traceId: log.traceId,
    oneOff: { earlier, brief },
    permissionMode: null,
    isUnattended: true,
  });

  context.executionCtx.waitUntil(keepJanitorGoing(env));

  // Hanging up is this protocol's only way to stop, but a caller with a key means to come back.
  if (!idempotencyKey) stopOnAbort(context, signal, key, turnId);

  const completion = {
    log,
    identity: {
      id: `chatcmpl-${conversationId}`,
      created: Math.floor(Date.parse(following.turn.startTime) / 1000),
      model: agent.name,
    },
    reply: new Reply(following.turn.producesResult),
    updates: followTurn(services, caller, { conversationId, turnId, cursor: 0, signal, following }),
    mayRepeat: !idempotencyKey && kindOf(agent) === systemKind,
  };

  return request.stream
    ? respondInChunks(completion, request.stream_options?.include_usage ?? false)
    : respondWhole(completion);
}

/** The same key leads to the same conversation, and the same request to the same turn of it. */
function idsOf(
  { model, messages, response_format }: CompletionRequest,
  idempotencyKey: string | undefined,
): { conversationId: string; turnId: string } {
  if (!idempotencyKey) return { conversationId: newId(), turnId: newId() };

  const encode = (text: string): Uint8Array => new TextEncoder().encode(text);
  const conversationId = idFrom(encode(idempotencyKey), emptyId);
  const content = canonicalJson([model, messages, response_format ?? null]);

  return { conversationId, turnId: idFrom(encode(content), conversationId) };
}
