import { z } from "zod";
import { AgwException, type ErrorName, type FieldErrors } from "./errors.ts";
import { isJsonObject } from "./json.ts";

/** Options for a zod refinement whose failure has a code of its own, not `InvalidParam`. */
export function failsAs(kind: ErrorName, error: string): { error: string; params: object } {
  return { error, params: { kind } };
}

/**
 * Checks input against a contract, as leniently as AGW does: keys and enum values in any letter
 * case, and numbers and booleans as text.
 */
export function bind<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(align(schema, input), { error: describeMissing });
  if (!error) return data;

  const fields = new Map<string, string[]>();
  for (const issue of error.issues.slice(0, 10)) {
    const field = z.core.toDotPath(issue.path) || "body";
    const reason = issue.code === "invalid_key" ? issue.issues[0]?.message : undefined;
    fields.set(field, [...(fields.get(field) ?? []), reason ?? issue.message]);
  }

  // Clients show only the title, so it names the fields too.
  const title = [...fields].map(([field, [message]]) => `${field}: ${message}.`).join(" ");
  const [first] = error.issues;
  const kind: ErrorName = (first?.code === "custom" && first.params?.kind) || "InvalidParam";

  throw new AgwException(kind, title, { fields: Object.fromEntries(fields) satisfies FieldErrors });
}

function describeMissing(issue: z.core.$ZodRawIssue): string | undefined {
  return issue.code === "invalid_type" && issue.input == null ? "is required" : undefined;
}

/** Respells the input as the schema spells it. What does not fit is left for zod to refuse. */
function align(schema: z.core.$ZodType, input: unknown): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;

  switch (def.type) {
    case "optional":
    case "nullable":
    case "default":
    case "prefault":
      return align(def.innerType, input);
    case "pipe":
      return align(def.in, input);
    case "array":
      return Array.isArray(input) ? input.map((item) => align(def.element, item)) : input;
    case "object":
      return isJsonObject(input) ? alignObject(def.shape, input) : input;
    case "union":
      return alignUnion(def, input);
    case "enum":
      return spelledAs(Object.values(def.entries), input);
    case "literal":
      return spelledAs(def.values, input);
    case "boolean":
      return spelledAs([true, false], input);
    case "number":
      return typeof input === "string" && /^\s*-?\d+(\.\d+)?(e[+-]?\d+)?\s*$/i.test(input)
        ? Number(input)
        : input;
    default:
      return input;
  }
}

function alignObject(shape: z.core.$ZodShape, input: object): Record<string, unknown> {
  const entries = Object.entries(input).map(([given, value]) => {
    const key = Object.hasOwn(shape, given) ? given : String(spelledAs(Object.keys(shape), given));
    const field = Object.hasOwn(shape, key) && shape[key];

    return [key, field ? align(field, value) : value];
  });

  return Object.fromEntries(entries);
}

/** Only a discriminated union tells which of its options the input is meant to be. */
function alignUnion(def: z.core.$ZodUnionDef, input: unknown): unknown {
  if (!("discriminator" in def)) return input;
  const key = String(def.discriminator);

  for (const option of def.options) {
    const aligned = align(option, input);
    const tags: Set<unknown> | undefined = option._zod.propValues?.[key];
    if (isJsonObject(aligned) && tags?.has(aligned[key])) return aligned;
  }

  return input;
}

function spelledAs(choices: readonly unknown[], input: unknown): unknown {
  if (typeof input !== "string" || choices.includes(input)) return input;
  const folded = input.trim().toLowerCase();

  return choices.find((choice) => String(choice).toLowerCase() === folded) ?? input;
}
