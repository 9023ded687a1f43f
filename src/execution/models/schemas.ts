// Which response schemas a provider's own structured output takes.

import { isJsonObject } from "../../platform/json.ts";
import type { JsonSchema } from "./model.ts";

/** Anthropic takes only objects that allow no further properties. */
export function isClosed(schema: JsonSchema): boolean {
  return objectsIn(schema).every(({ additionalProperties }) => additionalProperties === false);
}

/** OpenAI needs an object at the root, and enforces it only if every property is required too. */
export function toOpenAiFormat(
  schema: JsonSchema | undefined,
): { name: string; schema: JsonSchema; strict: boolean } | undefined {
  if (schema?.type !== "object") return undefined;

  const requiresAll = objectsIn(schema).every(({ properties, required }) =>
    Object.keys(properties ?? {}).every(
      (name) => Array.isArray(required) && required.includes(name),
    ),
  );

  return { name: "result", schema, strict: requiresAll && isClosed(schema) };
}

function objectsIn(value: unknown): JsonSchema[] {
  if (typeof value !== "object" || value === null) return [];

  const isObjectSchema = isJsonObject(value) && [value.type].flat().includes("object");

  return [...(isObjectSchema ? [value] : []), ...Object.values(value).flatMap(objectsIn)];
}
