// The fields for what agents and projects both bring to a turn: tools, MCP servers, skills and
// variables.

import { z } from "zod";
import { failsAs } from "../platform/binding.ts";
import { KiB } from "../platform/bytes.ts";
import type { ErrorName } from "../platform/errors.ts";
import { atMostBytes, atMostEntries } from "../platform/fields.ts";
import { emptyId, Id } from "../platform/ids.ts";
import { ToolValues } from "../tools/tool-values.ts";

const maxBoundIds = 1000;

// With the agent's other limits, these keep its row below the 2 MB that D1 stores.
const maxToolsBytes = 64 * KiB;
const maxVariables = 100;
const maxVariableBytes = 8 * KiB;

const IdList = z
  .array(Id)
  .max(maxBoundIds)
  .transform((ids) => [...new Set(ids)].filter((id) => id !== emptyId));

export const equipmentFields = {
  tools: ToolValues.check(atMostBytes(maxToolsBytes)).nullish(),
  mcpToolServerIds: IdList.nullish(),
  skillIds: IdList.nullish(),
  connectionIds: z.array(Id).max(0, "must be empty: this server has no connections").nullish(),
};

/** Environment variables, whose names are trimmed. A bad name fails with the given code. */
export function variablesFailingAs(kind: ErrorName): z.ZodType<Record<string, string>> {
  const namesOf = (variables: object): string[] =>
    Object.keys(variables).map((name) => name.trim());

  return z
    .record(z.string(), z.string().check(atMostBytes(maxVariableBytes)))
    .check(atMostEntries(maxVariables))
    .refine(
      (variables) => namesOf(variables).every((name) => /^[^=\0]{1,200}$/.test(name)),
      failsAs(kind, "a name must have 1 to 200 characters, and neither = nor NUL"),
    )
    .refine(
      (variables) => new Set(namesOf(variables)).size === Object.keys(variables).length,
      failsAs(kind, "a name appears twice"),
    )
    .transform((variables) =>
      Object.fromEntries(Object.entries(variables).map(([name, value]) => [name.trim(), value])),
    )
    .describe("Only stored, and kept secret. A mask keeps the stored value.");
}
