// The library takes almost anything: it reads a number as a text, and skips what is not base64.

import { z } from "zod";
import { bind } from "../platform/binding.ts";
import { maxPageSize } from "../platform/paging.ts";

const maxParts = 100;

const Name = z.string().max(200).nullish();
const FileName = z.string().max(1024).nullish();
const HistoryLength = z.int().min(0).nullish();

/** JSON for protocol buffers may use either alphabet, with padding or without. */
const Base64 = z
  .string()
  .refine((text) => !/[^\w+/=\s-]|=\s*[^=\s]/.test(text), "is not base64")
  .nullish();

/** The fields of both versions. */
const Part = z
  .object({
    kind: z.string().nullish(),
    text: z.string().nullish(),
    raw: Base64,
    url: z.string().nullish(),
    data: z.unknown().optional(),
    filename: FileName,
    file: z.object({ bytes: Base64, uri: z.string().nullish(), name: FileName }).nullish(),
  })
  .refine(({ kind, text, raw, url, data, file }) => {
    const contents = { text, raw, url, data, file: file?.bytes ?? file?.uri };
    const given = Object.entries(contents).filter(([, content]) => content != null);

    return given.length === 1 && (!kind || kind === given[0]?.[0]);
  }, "must have one content: text, data or a file");

const Params = z.object({
  id: Name,
  contextId: Name,
  historyLength: HistoryLength,
  pageSize: z.int().min(1).max(maxPageSize).nullish(),
  message: z
    .object({ messageId: Name, contextId: Name, taskId: Name, parts: z.array(Part).max(maxParts) })
    .optional(),
  configuration: z.object({ historyLength: HistoryLength }).nullish(),
});

export function checkParams(params: unknown): asserts params is Record<string, unknown> {
  bind(z.object({ params: Params }), { params });
}
