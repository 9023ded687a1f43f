// JSON-RPC over HTTP, around the library's two transports.

import { isLegacyJsonRpcMethod, isV1JsonRpcMethod } from "@a2a-js/sdk/compat/v0_3";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { A2A_ERROR_CODE, VersionNotSupportedError } from "@a2a-js/sdk/errors";
import { JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import type { HonoRequest } from "hono";
import { z } from "zod";
import { maxMessageBytes } from "../conversations/input.ts";
import { readJson } from "../platform/bodies.ts";
import { AgwException } from "../platform/errors.ts";
import { eventStreamResponse, serverEvent } from "../platform/event-stream.ts";
import { isJsonObject } from "../platform/json.ts";
import { toA2aError } from "./errors.ts";
import { createHandler } from "./handler.ts";
import { checkParams } from "./params.ts";
import type { Call } from "./tasks.ts";
import { namedVersion, type Version, versions } from "./versions.ts";

const Envelope = z.object({
  jsonrpc: z.literal("2.0"),
  id: z
    .union([z.string().max(200), z.int()])
    .nullable()
    .default(null),
  method: z.string().max(200),
  params: z.unknown().optional(),
});

type Envelope = z.output<typeof Envelope>;

/** One JSON-RPC response of a stream. */
interface Event {
  result?: unknown;
}

interface Dialect {
  Transport: typeof JsonRpcTransportHandler | typeof LegacyJsonRpcTransportHandler;
  hasMethod(method: string): boolean;
  toError(error: unknown): object;
  /** Mends where the library departs from the specification. */
  mendParams?(params: Record<string, unknown>): void;
  mendEvent?(event: Event): void;
}

const dialects: Record<Version, Dialect> = {
  "1.0": {
    Transport: JsonRpcTransportHandler,
    hasMethod: isV1JsonRpcMethod,
    toError: JsonRpcTransportHandler.mapToJSONRPCError,
  },
  "0.3": {
    Transport: LegacyJsonRpcTransportHandler,
    hasMethod: isLegacyJsonRpcMethod,
    toError: LegacyJsonRpcTransportHandler.mapToLegacyJSONRPCError,

    // The library makes a send wait if it has no configuration, but not if it has an empty one.
    mendParams({ configuration }): void {
      if (isJsonObject(configuration)) configuration.blocking ??= true;
    },

    // The stream ends with a request for input too.
    mendEvent({ result }): void {
      if (isJsonObject(result) && result.kind === "status-update" && isJsonObject(result.status)) {
        result.final ||= result.status.state === "input-required";
      }
    },
  },
};

export async function serveRpc(request: HonoRequest, call: Call): Promise<Response> {
  let body: unknown;
  try {
    body = await readJson(request.raw, maxMessageBytes);
  } catch (error) {
    if (!(error instanceof AgwException)) throw error;

    return error.kind === "RequestTooLarge"
      ? refuse(null, A2A_ERROR_CODE.INVALID_REQUEST, error.message, 413)
      : refuse(null, A2A_ERROR_CODE.PARSE_ERROR, error.message);
  }

  const { data: envelope } = Envelope.safeParse(body);
  if (!envelope) {
    const id = Envelope.pick({ id: true }).safeParse(body).data?.id ?? null;

    return refuse(id, A2A_ERROR_CODE.INVALID_REQUEST, "The body is not one JSON-RPC 2.0 request.");
  }

  // No version means 0.3, but AGW takes the methods of 1.0 without one, and no name is in both.
  const { id, method } = envelope;
  const named = namedVersion(request) ?? (isV1JsonRpcMethod(method) ? "1.0" : "0.3");
  const version = versions.find((served) => served === named);

  if (!version) {
    const error = new VersionNotSupportedError(`This server speaks A2A ${versions.join(" and ")}.`);

    return respond({ jsonrpc: "2.0", id, error: dialects["1.0"].toError(error) });
  }
  if (!dialects[version].hasMethod(method)) {
    return refuse(id, A2A_ERROR_CODE.METHOD_NOT_FOUND, `A2A ${version} has no method ${method}.`);
  }

  return dispatch(envelope, dialects[version], call);
}

async function dispatch(envelope: Envelope, dialect: Dialect, call: Call): Promise<Response> {
  const { id } = envelope;
  const params = envelope.params ?? {};

  function toFailure(error: unknown): object {
    return { jsonrpc: "2.0", id, error: dialect.toError(toA2aError(error, call.services.log)) };
  }

  async function* toTexts(
    first: IteratorResult<Event>,
    rest: AsyncIterator<Event>,
  ): AsyncGenerator<string> {
    try {
      for (let next = first; !next.done; next = await rest.next()) {
        dialect.mendEvent?.(next.value);
        yield serverEvent(next.value);
      }
    } catch (error) {
      yield serverEvent(toFailure(error));
    } finally {
      void rest.return?.();
    }
  }

  try {
    checkParams(params);
    dialect.mendParams?.(params);

    const transport = new dialect.Transport(createHandler(call, params));
    const answer = await transport.handle({ ...envelope, params }, new ServerCallContext());
    if (!(Symbol.asyncIterator in answer)) return respond(answer);

    // A refusal before the first event is a plain answer, in which clients see its kind.
    return eventStreamResponse(toTexts(await answer.next(), answer));
  } catch (error) {
    return respond(toFailure(error));
  }
}

function refuse(id: Envelope["id"], code: number, message: string, status?: number): Response {
  return respond({ jsonrpc: "2.0", id, error: { code, message } }, status);
}

function respond(body: object, status = 200): Response {
  return Response.json(body, { status, headers: { "cache-control": "no-store" } });
}
