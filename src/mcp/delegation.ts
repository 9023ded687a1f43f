// One call of an MCP tool, as one turn of the agent behind it.

import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import { and, eq, sql } from "drizzle-orm";
import type { Context } from "hono";
import { v5 as idFrom } from "uuid";
import { z } from "zod";
import type { RunnableAgent } from "../agents/runnable.ts";
import type { Admitted } from "../auth/identify.ts";
import { conversationRow } from "../conversations/access.ts";
import { followTurn, stopOnAbort } from "../conversations/following.ts";
import { checkParts, newInput } from "../conversations/input.ts";
import { callConversation, type Update } from "../conversations/object.ts";
import { conversations } from "../conversations/tables.ts";
import type { Arguments } from "../execution/tools/tool.ts";
import { bind } from "../platform/binding.ts";
import { AgwException } from "../platform/errors.ts";
import { emptyId, Id, newId } from "../platform/ids.ts";
import { isJsonObject } from "../platform/json.ts";
import { toPublicError } from "../platform/log.ts";
import { letGoOf } from "../platform/room.ts";
import type { AppEnv } from "../platform/route.ts";
import { type Progress, startProgress } from "./progress.ts";

export const sessionHeader = "mcp-session-id";

export interface McpRequest extends Admitted {
  context: Context<AppEnv>;
}

/** `isLegacy`: the client speaks a revision from before 2026, which cancels by a notification. */
type Call = ServerContext["mcpReq"] & { isLegacy: boolean };

export const Delegation = z.object({
  prompt: z.string().describe("The whole task. The agent sees nothing else of your work."),
  conversationId: Id.optional().describe(
    "From an earlier result, to go on with that conversation.",
  ),
});

/** A failure is a result too, so that the model which delegates can read it. */
export async function delegate(
  request: McpRequest,
  agent: RunnableAgent,
  values: Arguments,
  call: Call,
): Promise<CallToolResult> {
  const progress = startProgress(call);

  try {
    const { conversationId, updates } = await start(request, agent, values, call);
    const result = await resultOf(updates, progress);

    result.content.splice(1, 0, { type: "text", text: `conversationId: ${conversationId}` });
    return result;
  } catch (error) {
    return failure(toPublicError(error, request.services.log).message);
  } finally {
    progress.stop();
  }
}

export async function cancel(request: McpRequest, requestId: unknown): Promise<void> {
  const { services, caller } = request;
  const turnId = turnIdOf(request, requestId);
  if (!turnId) return;

  const running = await services.database
    .select({ ownerId: conversations.ownerId, conversationId: conversations.id })
    .from(conversations)
    .where(
      and(
        eq(conversations.ownerId, caller.userId),
        sql`${conversations.lastStatus} = 'running'`,
        eq(conversations.lastTurnId, turnId),
      ),
    );

  for (const key of running) await callConversation(services.env, key, "interrupt", turnId);
}

/** A mistyped id would give an agent that remembers nothing, with no sign of why. */
async function checkExists(
  { services, caller }: McpRequest,
  conversationId: string,
): Promise<void> {
  const values = { ownerId: caller.userId, conversationId };
  const [[row]] = await services.database.batch([conversationRow(values)]);
  if (row) return;

  throw new AgwException(
    "ResourceNotFound",
    "There is no such conversation. Leave out conversationId to begin a new one.",
  );
}

async function start(
  request: McpRequest,
  agent: RunnableAgent,
  values: Arguments,
  { id, signal, isLegacy }: Call,
): Promise<{ conversationId: string; updates: AsyncGenerator<Update> }> {
  const { context, services, caller } = request;

  // Models fill an optional argument with a blank rather than leave it out.
  const given = bind(Delegation, { ...values, conversationId: values.conversationId || undefined });
  letGoOf(values);
  if (given.conversationId) await checkExists(request, given.conversationId);

  const { prompt, conversationId = newId() } = given;
  const key = { ownerId: caller.userId, conversationId };
  const cancellableId = isLegacy ? turnIdOf(request, id) : undefined;
  const turnId = cancellableId ?? newId();

  const input = newInput(checkParts([{ type: "text", text: prompt }]));

  const following = await callConversation(services.env, key, "start", {
    caller,
    turnId,
    input,
    agentId: agent.id,
    traceId: services.log.traceId,
    permissionMode: null,
    isUnattended: true,
  });

  if (following.turn.inputMessageId !== input.messageId) {
    await following.updates.cancel();
    throw new AgwException("InvalidParam", "This session has used that request id before.");
  }
  if (!cancellableId) stopOnAbort(context, signal, key, turnId);

  const follower = { conversationId, turnId, cursor: 0, signal, following };

  return { conversationId, updates: followTurn(services, caller, follower) };
}

/** A cancellation names a request of its session, so that pair has to name the turn. */
function turnIdOf({ context }: McpRequest, requestId: unknown): string | undefined {
  const session = context.req.header(sessionHeader);

  return session ? idFrom(JSON.stringify([session, requestId]), emptyId) : undefined;
}

/** The agent's result if it gives one, or else the last stretch of its text, and then any warning. */
async function resultOf(
  updates: AsyncGenerator<Update>,
  progress: Progress,
): Promise<CallToolResult> {
  const warnings: string[] = [];
  let text = "";
  let beforeCall = "";
  let json: unknown;

  for await (const { events, end } of updates) {
    for (const event of events) {
      if (event.type === "error") return failure(event.text);

      if (event.type === "text") {
        text += event.text;
        progress.show(text);
      } else if (event.type === "call") {
        if (text.trim()) beforeCall = text;
        text = "";
        progress.announce(`Calling ${event.name}`);
      } else if (event.type === "warning") {
        warnings.push(`Warning: ${event.text}`);
      } else if (event.type === "result") {
        text = event.text;
        json = event.format === "json" ? JSON.parse(text) : undefined;
      }
    }

    if (end === "completed") {
      return {
        content: [text.trim() ? text : beforeCall, ...warnings].map((text) => ({
          type: "text",
          text,
        })),
        ...(isJsonObject(json) && { structuredContent: json }),
      };
    }
  }

  return failure("The turn was stopped.");
}

function failure(text: string): CallToolResult {
  return { content: [{ type: "text", text }], isError: true };
}
