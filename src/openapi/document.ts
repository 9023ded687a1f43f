import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import type { z } from "zod";
import { ApiError, apiMajorVersion, apiResultOf } from "../platform/envelope.ts";
import { type ErrorName, errorCodes, httpStatusOf } from "../platform/errors.ts";
import type { Access, RouteContract } from "../platform/route.ts";
import { failuresOf, generalFailures, needsCsrfToken } from "./failures.ts";
import { type ConvertedSchemas, convertSchemas, type JsonSchema } from "./schemas.ts";

export type ContractsByTag = Record<string, RouteContract[]>;

type Responses = NonNullable<RouteContract["responses"]>;

const introduction = `Define agents, and read the conversations that they have had.

A success is \`{"code": 0, "title": "OK", "data": …}\` with status 200. A failure has a \`code\` of
seven digits, which starts with its HTTP status, and a \`title\` that says what went wrong. A record
of another user is answered like one that does not exist.

Turns run over the SignalR hub at \`/api/hubs/exec\`, which OpenAPI cannot describe.`;

const securitySchemes = {
  apiKey: {
    type: "http",
    scheme: "bearer",
    description: "An API key, from `POST /api/auth/tokens`.",
  },
  loginCookie: {
    type: "apiKey",
    in: "cookie",
    name: "agw.session",
    description: "Set by signing in. It wins over a key on the same request.",
  },
  csrfToken: {
    type: "apiKey",
    in: "header",
    name: "X-CSRF-TOKEN",
    description: "From `GET /api/auth/antiforgery`. Goes with every write that uses the cookie.",
  },
};

const callers: Record<Access, string> = {
  open: "Anyone may call this.",
  run: "Any signed-in user or key may call this.",
  manage: "Needs a login or key that may change configuration.",
  login: "Needs the login cookie. A key is refused.",
  admin: "Only an administrator may call this.",
};

/** The OpenAPI 3.1 document of these routes. */
export function createDocument(contractsByTag: ContractsByTag): object {
  const routes = Object.entries(contractsByTag).flatMap(([tag, contracts]) =>
    contracts.map((contract) => ({ ...contract, tag, responses: successesOf(contract) })),
  );

  const schemas = convertSchemas(
    routes.flatMap(({ params, query, body }) => [params, query, body].filter((it) => !!it)),
    [ApiError, ...routes.flatMap(({ responses }) => schemasIn(responses))],
  );

  const generator = new OpenAPIHono();
  const registry = generator.openAPIRegistry;

  const components = {
    schemas: schemas.components,
    securitySchemes,
    responses: { GeneralFailure: describeFailures(generalFailures, schemas) },
  };

  for (const type of ["schemas", "securitySchemes", "responses"] as const) {
    for (const [name, component] of Object.entries(components[type])) {
      registry.registerComponent(type, name, component);
    }
  }

  for (const route of routes) registry.registerPath(describeOperation(route, schemas));

  return generator.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "agw-edge", version: String(apiMajorVersion), description: introduction },
    servers: [{ url: "/" }],
    tags: [...new Set(routes.map(({ tag }) => tag))].map((name) => ({ name })),
  });
}

function successesOf({ responses, data }: RouteContract): Responses {
  const content = { "application/json": { schema: apiResultOf(data) } };

  return responses ?? { 200: { description: "Success.", content } };
}

function schemasIn(responses: Responses): z.ZodType[] {
  return Object.values(responses)
    .flatMap(({ content = {} }) => Object.values(content))
    .map(({ schema }) => schema);
}

function describeOperation(
  route: RouteContract & { tag: string; responses: Responses },
  schemas: ConvertedSchemas,
): RouteConfig {
  const { method, path, operationId, summary, access, params, query, body } = route;
  const bodyType = route.maxFormBytes ? "multipart/form-data" : "application/json";

  const parameters = [
    ...describeParameters("path", params && schemas.requests.get(params)),
    ...describeParameters("query", query && schemas.requests.get(query)),
  ];

  const successes = mapValues(route.responses, ({ description, content }) => ({
    description,
    content: content && mapValues(content, (it) => ({ schema: schemas.responses.get(it.schema) })),
  }));

  const failures = mapValues(Object.groupBy(failuresOf(route), httpStatusOf), (kinds = []) =>
    describeFailures(kinds, schemas),
  );

  // The library's types for JSON Schema are narrower than the standard, and so than zod's.
  return {
    method,
    path,
    operationId,
    tags: [route.tag],
    summary,
    description: [route.description, callers[access]].filter(Boolean).join("\n\n"),
    "x-access": access,
    security: securityOf(route),
    ...(parameters.length > 0 && { parameters }),
    ...(body && {
      requestBody: {
        required: true,
        content: { [bodyType]: { schema: schemas.requests.get(body) } },
      },
    }),
    ...(route.streamedBody && {
      requestBody: {
        required: true,
        content: { [route.streamedBody]: { schema: { type: "string" } } },
      },
    }),
    responses: {
      ...successes,
      ...failures,
      default: { $ref: "#/components/responses/GeneralFailure" },
    },
  } as RouteConfig;
}

function securityOf(route: RouteContract): Record<string, string[]>[] {
  const cookie = { loginCookie: [], ...(needsCsrfToken(route) && { csrfToken: [] }) };

  if (route.access === "open") return [];

  return route.access === "login" ? [cookie] : [{ apiKey: [] }, cookie];
}

function describeParameters(place: "path" | "query", object: JsonSchema = {}): object[] {
  return Object.entries(object.properties ?? {}).map(([name, schema]) => ({
    name,
    in: place,
    required: object.required?.includes(name) ?? false,
    description: typeof schema === "object" ? schema.description : undefined,
    schema,
  }));
}

function describeFailures(kinds: ErrorName[], schemas: ConvertedSchemas): object {
  const sorted = kinds.toSorted((one, other) => errorCodes[one] - errorCodes[other]);

  return {
    description: sorted.map((kind) => `\`${errorCodes[kind]}\` ${kind}`).join(", "),
    "x-error-codes": Object.fromEntries(sorted.map((kind) => [kind, errorCodes[kind]])),
    content: { "application/json": { schema: schemas.responses.get(ApiError) } },
  };
}

function mapValues<From, To>(
  record: Record<string, From>,
  map: (value: From) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}
