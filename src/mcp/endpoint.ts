import type { Context } from "hono";
import { admitBearer } from "../auth/identify.ts";
import { maxMessageBytes } from "../conversations/input.ts";
import { readJson } from "../platform/bodies.ts";
import { httpStatusOf } from "../platform/errors.ts";
import { toPublicError } from "../platform/log.ts";
import type { AppEnv } from "../platform/route.ts";

const parseError = -32700;

/** JSON-RPC leaves the codes from -32000 to -32099 to the server. */
const refused = -32000;

/** The caller's agents as the tools of an MCP server. */
export async function serveMcp(context: Context<AppEnv>): Promise<Response> {
  const request = context.req.raw;

  try {
    const admitted = await admitBearer(context);
    const body = request.method === "POST" ? await readJson(request, maxMessageBytes) : undefined;
    const { answerMcpRequest } = await import("./server.ts");

    return await answerMcpRequest({ ...admitted, context }, body);
  } catch (cause) {
    const { kind, code, message } = toPublicError(cause, context.var.log);
    const error = { code: kind === "InvalidParam" ? parseError : refused, message, data: { code } };

    return Response.json({ jsonrpc: "2.0", id: null, error }, { status: httpStatusOf(kind) });
  }
}
