import { readFile } from "node:fs/promises";
import { inject } from "vitest";

/** The OpenAPI document of the Worker under test. */
export const document = JSON.parse(await readFile(inject("documentPath"), "utf8"));

/** Its operations, each with its `method` and `path`. */
export const operations = Object.entries(document.paths).flatMap(([path, item]) =>
  Object.entries(item).map(([method, it]) => ({ ...it, method: method.toUpperCase(), path })),
);

/** What a `$ref` points to, or the value itself. */
export function resolve(value) {
  if (!value?.$ref) return value;
  const { $ref, ...siblings } = value;
  const [, , type, name] = $ref.split("/");

  return { ...resolve(document.components[type][name]), ...siblings };
}
