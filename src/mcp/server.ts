import {
  createMcpHandler,
  isInitializeRequest,
  isJSONRPCNotification,
  isJSONRPCRequest,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import { findRunnable, listRunnable, type RunnableAgent } from "../agents/runnable.ts";
import { parametersOf } from "../execution/tools/tool.ts";
import { newId } from "../platform/ids.ts";
import { isJsonObject } from "../platform/json.ts";
import { toPublicError } from "../platform/log.ts";
import { toToolName } from "../tools/names.ts";
import { cancel, Delegation, delegate, type McpRequest, sessionHeader } from "./delegation.ts";

const inputSchema = { ...parametersOf(Delegation), type: "object" } as const;

/** A client cancels by hanging up, which workerd notices only when a write to it fails. */
const streaming = { responseMode: "sse", keepAliveMs: 1000 } as const;

/** Nothing is kept between requests, so any isolate can answer any of them. */
export async function answerMcpRequest(request: McpRequest, body: unknown): Promise<Response> {
  if (isJSONRPCNotification(body) && body.method === "notifications/cancelled") {
    await cancel(request, body.params?.requestId);
  }

  for (const message of [body].flat()) wrapArguments(message);

  const handler = createMcpHandler(({ era }) => createServer(request, era === "legacy"), streaming);
  const response = await handler.fetch(request.context.req.raw, { parsedBody: body });

  // A session's id only tells whose request a cancellation means.
  if (isInitializeRequest(body)) response.headers.set(sessionHeader, newId());

  return response;
}

/**
 * The library holds copies of a call's arguments until it is answered. It copies only their first
 * level, so in a wrapper they exist once, and can be let go of when the turn has its prompt.
 */
function wrapArguments(message: unknown): void {
  const params = isJSONRPCRequest(message) && message.method === "tools/call" && message.params;

  if (params && isJsonObject(params.arguments)) params.arguments = { wrapped: params.arguments };
}

function createServer(request: McpRequest, isLegacy: boolean): Server {
  const { services, caller } = request;
  const server = new Server({ name: "agw-edge", version: "1" }, { capabilities: { tools: {} } });

  function refuse(cause: unknown): never {
    const { kind, message } = toPublicError(cause, services.log);
    const { InvalidParams, InternalError } = ProtocolErrorCode;

    throw new ProtocolError(kind === "AgentNotFound" ? InvalidParams : InternalError, message);
  }

  server.setRequestHandler("tools/list", async () => ({
    tools: (await listRunnable(services.database, caller).catch(refuse)).map(toTool),
  }));

  server.setRequestHandler("tools/call", async ({ params }, { mcpReq }) => {
    const agent = await agentBehind(request, params.name).catch(refuse);

    const values = params.arguments?.wrapped;

    return delegate(request, agent, isJsonObject(values) ? values : {}, { ...mcpReq, isLegacy });
  });

  return server;
}

function toTool(agent: RunnableAgent): Tool {
  const title = agent.displayName || agent.name;
  const description = agent.description || `Hands a task to the agent ${title}.`;

  return { name: toolNameOf(agent), title, description, inputSchema };
}

async function agentBehind({ services, caller }: McpRequest, tool: string): Promise<RunnableAgent> {
  const renamed = /_[\da-f]{8}$/.test(tool) ? await listRunnable(services.database, caller) : [];

  return (
    renamed.find((agent) => toolNameOf(agent) === tool) ??
    findRunnable(services.database, caller, tool)
  );
}

/** Depends on no other agent, so that a name which a client remembers never comes to mean another. */
function toolNameOf({ id, name }: RunnableAgent): string {
  const plain = toToolName(name);

  return plain === name ? name : `${plain.slice(0, 55)}_${id.slice(-8)}`;
}
