import type { Context } from "hono";
import { bind } from "./binding.ts";
import { maxJsonBodyBytes, readForm, readJson } from "./bodies.ts";
import type { Caller } from "./caller.ts";
import { successResponse } from "./envelope.ts";
import type { AppEnv, Route } from "./route.ts";
import type { Services } from "./services.ts";

/** Checks an admitted request against the route's contract, runs it, and wraps the result. */
export async function dispatch(
  route: Route,
  context: Context<AppEnv>,
  services: Services,
  caller: Caller | undefined,
): Promise<Response> {
  const { req } = context;

  const result = await route.handle({
    ...services,
    caller,
    context,
    params: route.params && bind(route.params, req.param()),
    query: route.query && bind(route.query, withoutBlanks(req.query())),
    body: route.body && bind(route.body, await readBody(req.raw, route.maxFormBytes)),
  });

  // Either way with the cookies and headers that the handler has set on the context.
  return result instanceof Response
    ? context.newResponse(result.body, result)
    : successResponse(context, result);
}

/** `?pageSize=` means the same as no `pageSize`. */
function withoutBlanks(query: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(query).filter(([, value]) => value.trim() !== ""));
}

function readBody(request: Request, maxFormBytes: number | undefined): Promise<unknown> {
  return maxFormBytes ? readForm(request, maxFormBytes) : readJson(request, maxJsonBodyBytes);
}
