// An MCP tool's input schema, in the form that every provider takes.

import { isJsonObject } from "../../platform/json.ts";
import type { JsonSchema } from "../models/model.ts";

/** References can multiply a schema's size. Past this many characters, the rest accept anything. */
const maxInlinedLength = 64_000;

/** Providers want one plain object at the root. The server still checks what it is sent. */
export function toParameters(schema: JsonSchema): JsonSchema {
  const { anyOf, oneOf, allOf, ...root } = inlineReferences(schema);

  const always = [root, ...schemasIn(allOf)];
  const branches = [...schemasIn(anyOf), ...schemasIn(oneOf), ...always];
  const properties = Object.assign({}, ...branches.map((branch) => branch.properties));
  const required = always.flatMap((branch) =>
    Array.isArray(branch.required) ? branch.required : [],
  );

  return {
    type: "object",
    description: root.description,
    properties,
    required: [...new Set(required)].filter((name) => Object.hasOwn(properties, name)),
    additionalProperties: branches.length === 1 ? root.additionalProperties : undefined,
  };
}

function schemasIn(list: unknown): JsonSchema[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : [];
}

/** A reference that leads in a circle, out of the schema or nowhere accepts anything. */
function inlineReferences(root: JsonSchema): JsonSchema {
  let inlinedLength = 0;

  function inline(schema: JsonSchema, within: string[]): JsonSchema {
    const { $ref, $defs: _, definitions: __, ...rest } = schema;

    const own = mapValues(rest, (value, keyword) => {
      if (dataKeywords.includes(keyword)) return value;

      return isJsonObject(value) && mapKeywords.includes(keyword)
        ? mapValues(value, (member) => visit(member, within))
        : visit(value, within);
    });

    // OpenAI and Gemini refuse an array that does not describe its items.
    if (own.type === "array") own.items ??= {};
    if (typeof $ref !== "string" || within.includes($ref) || inlinedLength > maxInlinedLength) {
      return own;
    }

    const target = resolve(root, $ref);
    inlinedLength += JSON.stringify(target).length;

    return { ...inline(target, [...within, $ref]), ...own };
  }

  function visit(value: unknown, within: string[]): unknown {
    if (Array.isArray(value)) return value.map((member) => visit(member, within));

    return isJsonObject(value) ? inline(value, within) : value;
  }

  return inline(root, ["#"]);
}

/** Keywords whose value is no schema, and keywords whose value holds schemas by name. */
const dataKeywords = ["const", "default", "enum", "examples"];
const mapKeywords = ["properties", "patternProperties"];

function resolve(root: JsonSchema, reference: string): JsonSchema {
  const [start, ...path] = reference
    .split("/")
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const target = path.reduce<unknown>(
    (node, key) => Object(node)[key],
    start === "#" ? root : undefined,
  );

  return isJsonObject(target) ? target : {};
}

function mapValues(
  object: JsonSchema,
  convert: (value: unknown, key: string) => unknown,
): JsonSchema {
  return Object.fromEntries(
    Object.entries(object).map(([key, value]) => [key, convert(value, key)]),
  );
}
