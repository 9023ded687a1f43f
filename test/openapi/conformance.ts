import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { document, operations, resolve } from "./document.ts";

// A schema is checked a few times at most, so it is compiled in the quickest way.
const ajv = addFormats(
  new Ajv({ strict: false, validateSchema: false, inlineRefs: false, code: { optimize: false } }),
);
const validators = new WeakMap();

ajv.addSchema({ components: closed({ schemas: document.components.schemas }) }, "document");

/** Literal segments win over parameters, as they do in the server. */
const matchers = operations
  .toSorted((one, other) => one.path.split("{").length - other.path.split("{").length)
  .map((operation) => ({
    operation,
    pattern: new RegExp(`^${operation.path.replaceAll(/\{\w+\}/g, "[^/]+")}/?$`),
  }));

/** Why the value does not fit the schema, if it does not. An undeclared field does not fit. */
export function misfit(schema, value) {
  if (!validators.has(schema)) validators.set(schema, ajv.compile(closed(schema)));
  const validate = validators.get(schema);
  if (validate(value)) return undefined;

  return validate.errors
    .map(({ instancePath, message, params }) =>
      [instancePath || "/", message, params.additionalProperty].filter(Boolean).join(" "),
    )
    .join("; ");
}

/** Throws unless the document allows this answer. Paths that it does not describe pass. */
export function checkResponse(method, path, { status, headers, body }) {
  const { pathname } = new URL(`http://gateway${path}`);
  const { operation } =
    matchers.find((it) => it.operation.method === method && it.pattern.test(pathname)) ?? {};

  // A data plane serves few of the operations.
  if (!operation || body?.code === 4040101) return;

  const problem = findProblem(operation, status, headers.get("content-type"), body);
  if (!problem) return;

  throw new Error(
    `${method} ${pathname} broke the contract of ${operation.operationId}: ${problem}\n` +
      `${status} ${JSON.stringify(body).slice(0, 2000)}`,
  );
}

function findProblem({ responses }, status, contentType, body) {
  const general = resolve(responses.default);
  const isGeneral = codesOf(general).includes(body?.code);
  const declared = isGeneral ? general : responses[status];

  if (status >= 400 && typeof body?.code === "number") {
    if (!codesOf(declared).includes(body.code)) return `its \`errors\` lack code ${body.code}`;
    if (Math.floor(body.code / 10_000) !== status) return "the code does not start with the status";
  }

  if (!declared) return `status ${status} is not declared`;
  if (!declared.content) return body === "" ? undefined : "it declares no body";

  const mediaType = contentType?.split(";")[0];
  const content = declared.content[mediaType] ?? declared.content["*/*"];

  return content ? misfit(content.schema, body) : `content type ${mediaType} is not declared`;
}

function codesOf(response) {
  return Object.values(response?.["x-error-codes"] ?? {});
}

/** The document leaves objects open for later fields. Today's answers must have none. */
function closed(schema) {
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (key === "$ref" && typeof value === "string") return `document${value}`;

    const listsFields = value?.type === "object" && value.properties;

    return listsFields ? { additionalProperties: false, ...value } : value;
  });
}
