// What this gateway reads of a chat completion request. Sampling settings are the agent's own.

import { z } from "zod";
import { KiB } from "../platform/bytes.ts";
import { atMostBytes } from "../platform/fields.ts";

const maxMessages = 10_000;

const NoTools = z
  .array(z.unknown())
  .max(0, "is not supported: an agent calls its own tools, on the gateway")
  .nullish();

const Part = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("refusal"), refusal: z.string() }),
    z.object({ type: z.literal("image_url"), image_url: z.object({ url: z.string() }) }),
    z.object({
      type: z.literal("file"),
      file: z.object({ file_data: z.string(), filename: z.string().max(1024).nullish() }),
    }),
  ],
  "must be text, image_url or file",
);

const Message = z.object({
  role: z.enum(["system", "developer", "user", "assistant"]),
  content: z.preprocess(
    (content) =>
      typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []),
    z.array(Part),
  ),
  tool_calls: NoTools,
});

const ResponseFormat = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text") }),
  z.object({ type: z.literal("json_object") }),
  z.object({
    type: z.literal("json_schema"),
    json_schema: z.object({
      schema: z.record(z.string(), z.unknown()).check(atMostBytes(256 * KiB)),
    }),
  }),
]);

export const CompletionRequest = z.object({
  model: z.string(),
  messages: z.array(Message).max(maxMessages),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  response_format: ResponseFormat.nullish(),
  n: z.literal(1, "must be 1").nullish(),
  tools: NoTools,
  functions: NoTools,
});

export type CompletionRequest = z.output<typeof CompletionRequest>;

export type Message = z.output<typeof Message>;
