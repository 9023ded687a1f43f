import SwaggerParser from "@apidevtools/swagger-parser";
import { describe, expect, test } from "vitest";
import { createCaller } from "../support/api.ts";
import { useGateway, withAssets } from "../support/gateway.ts";
import { checkResponse, misfit } from "./conformance.ts";
import { document, operations, resolve } from "./document.ts";

const server = useGateway({}, withAssets);
const paths = ["/openapi/v1.json", "/scalar", "/scalar/standalone.js"];

const statuses = () =>
  Promise.all(paths.map(async (path) => (await server.api.raw("GET", path)).status));

/** Every schema in the document that has an example, by its place. */
function* withExamples(value, place = "#") {
  if (typeof value !== "object" || value === null) return;
  if ("example" in value || Array.isArray(value.examples)) yield { place, schema: value };

  for (const [key, child] of Object.entries(value)) yield* withExamples(child, `${place}/${key}`);
}

describe("the document", () => {
  test("is valid OpenAPI 3.1, and needs no caller", async () => {
    const { body } = await createCaller(server.gateway).raw("GET", "/openapi/v1.json");

    expect(body).toEqual(document);
    expect(await SwaggerParser.validate(body)).toMatchObject({ openapi: "3.1.0" });
  });

  test("gives each operation a summary and an id of its own", () => {
    const ids = operations.map(({ operationId }) => operationId);

    expect(ids.filter((id, index) => ids.indexOf(id) !== index)).toEqual([]);
    expect(operations.filter(({ summary }) => !summary)).toEqual([]);
  });

  test("has an example of each JSON body", () => {
    // zod drops `examples` from a schema that transforms its input. It keeps `example`.
    const lacking = operations.filter(({ requestBody }) => {
      const schema = resolve(requestBody?.content["application/json"]?.schema);

      return schema && !schema.example;
    });

    expect(lacking.map(({ operationId }) => operationId)).toEqual([]);
  });

  test("has only examples that fit their schema", () => {
    const found = [...withExamples(document)];
    const problems = found.flatMap(({ place, schema }) =>
      (schema.examples ?? [schema.example]).map((example) => [place, misfit(schema, example)]),
    );

    expect(found.length).toBeGreaterThan(0);
    expect(problems.filter(([, problem]) => problem)).toEqual([]);
  });

  test("says who may call an operation, and how it can fail", () => {
    const { post } = document.paths["/api/auth/tokens"];

    expect(post["x-access"]).toBe("login");
    expect(post.security).toEqual([{ loginCookie: [], csrfToken: [] }]);
    expect(post.responses[409]["x-error-codes"]).toEqual({ ApiTokenNameAlreadyExists: 4090007 });
    expect(document.paths["/api/server-info"].get.security).toEqual([]);
  });
});

describe("the check of every answer in the tests", () => {
  const headers = new Headers({ "content-type": "application/json" });
  const check = (status, body) => () =>
    checkResponse("GET", "/api/auth/antiforgery?x=1", { status, headers, body });

  test("passes what is declared", () => {
    expect(check(200, { code: 0, title: "OK", data: { requestToken: "t" } })).not.toThrow();
    expect(check(503, { code: 5030002, title: "Not set up", traceId: "1" })).not.toThrow();
  });

  test.each([
    [200, { code: 0, title: "OK", data: { requestToken: "t", secret: "s" } }, /secret/],
    [200, { code: 0, title: "OK", data: {} }, /requestToken/],
    [404, { code: 4040007, title: "Gone", traceId: "1" }, /lack code 4040007/],
    [500, { code: 5030002, title: "Not set up", traceId: "1" }, /does not start with/],
    [502, "Bad gateway", /502 is not declared/],
  ])("refuses %i %j", (status, body, reason) => {
    expect(check(status, body)).toThrow(reason);
  });
});

describe("the reference page", () => {
  test("loads nothing from another server", async () => {
    const { headers, body } = await server.api.raw("GET", "/scalar/");
    const script = await server.api.raw("GET", /src="([^"]+)"/.exec(body)[1]);

    expect(body).not.toMatch(/https?:/);
    expect(headers.get("content-security-policy")).toContain("default-src 'self'");
    expect(script.headers.get("content-type")).toContain("javascript");
    expect(script.body).toContain("createApiReference");
  });

  test.each([
    [{ AGW_HOST_ROLE: "ControlPlane" }, 200],
    [{ AGW_HOST_ROLE: "DataPlane" }, 404],
    [{ AGW_ENVIRONMENT: undefined }, 404],
  ])("with %j answers %i, and so does the document", async (settings, status) => {
    await server.gateway.restart(settings);

    expect(await statuses()).toEqual(paths.map(() => status));
  });
});
