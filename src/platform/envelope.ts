import type { Context } from "hono";
import { z } from "zod";
import { type AgwException, httpStatusOf } from "./errors.ts";
import { toByteStream } from "./json-lines.ts";

/** The version of AGW's API that is served. Its clients refuse any other. */
export const apiMajorVersion = 1;

export const ApiError = z
  .object({
    code: z.int().describe("Seven digits; the first three are the HTTP status."),
    title: z.string().describe("What went wrong, for a person to read."),
    errors: z.record(z.string(), z.array(z.string())).optional(),
    statusCode: z.int().optional(),
    traceId: z.string(),
  })
  .meta({ id: "ApiError" });

/** The schema of a successful answer. */
export function apiResultOf(data: z.ZodType | undefined): z.ZodType {
  return z.object({ code: z.literal(0), title: z.string(), ...(data && { data }) });
}

const jsonHeaders = {
  "content-type": "application/json; charset=utf-8",
  "cache-control": "no-store",
};

/** With the cookies and headers that have been set on the context. */
export function successResponse(context: Context, data: unknown): Response {
  const body = { code: 0, title: "OK", data: data ?? undefined };

  return context.body(JSON.stringify(body), 200, jsonHeaders);
}

/** For data that may not fit into memory. A failure after the start cuts the body short. */
export function streamedSuccessResponse(dataAsJson: AsyncIterable<string>): Response {
  async function* enveloped(): AsyncGenerator<string> {
    yield '{"code":0,"title":"OK","data":';
    yield* dataAsJson;
    yield "}";
  }

  return new Response(toByteStream(enveloped(), String), { headers: jsonHeaders });
}

export function failureResponse(error: AgwException, traceId: string): Response {
  const status = httpStatusOf(error.kind);
  const body: z.output<typeof ApiError> = {
    code: error.code,
    title: error.message,
    errors: error.fields,
    statusCode: status === 401 ? status : undefined,
    traceId,
  };

  return new Response(JSON.stringify(body), { status, headers: jsonHeaders });
}
