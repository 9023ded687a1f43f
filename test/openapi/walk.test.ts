// Holds every operation of the OpenAPI document to the same rules, so a new route needs no line here.

import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { fetch as forward } from "miniflare";
import { beforeAll, describe, expect, test } from "vitest";
import { createCaller } from "../support/api.ts";
import { useGateway } from "../support/gateway.ts";
import { awkwardValuesOf, wrongBodies, wrongValuesOf } from "./bad-values.ts";
import { operations } from "./document.ts";
import { draftOf, fieldsOf, kindAt, schemaOf, send, withValue } from "./requests.ts";
import { createTenant } from "./tenant.ts";

/** Listed by hand, so that no route is opened by accident. */
const open = [
  "beginProviderLogin",
  "finishProviderLogin",
  "exchangeDesktopCode",
  "listLoginProviders",
  "revokeOwnKey",
  "checkLive",
  "checkReady",
  "getCsrfToken",
  "getServerInfo",
  "getSession",
  "login",
];

/** What the walk's tenants cannot make: a tool's image, a coding session, a remote agent. */
const neverStored = ["No such image.", "No such session.", "agentId: is not a remote A2A agent."];

/** Each operation gets a seeded sample of its awkward values. `AGW_TEST_THOROUGH=1` sends all. */
const awkwardSample = process.env.AGW_TEST_THOROUGH ? Number.POSITIVE_INFINITY : 10;

const server = useGateway({}, (worker) => [{ ...worker, outboundService: offline(worker) }]);

let owner: Awaited<ReturnType<typeof createTenant>>;
let stranger: typeof owner;

beforeAll(async () => {
  owner = await createTenant(server.gateway);
  stranger = await createTenant(server.gateway);
});

/** The examples name real hosts. Only the test's own database may be reached. */
function offline({ bindings }) {
  const databaseHost = bindings.AGW_LIBSQL_URL && new URL(bindings.AGW_LIBSQL_URL).host;

  return (request) =>
    new URL(request.url).host === databaseHost
      ? forward(request)
      : new Response("Offline", { status: 400 });
}

const cases = (matches) => operations.filter(matches).map((it) => [`${it.method} ${it.path}`, it]);
const accessOf = (operation) => operation["x-access"];

const idFieldsOf = (operation) =>
  [...fieldsOf(operation)]
    .map(({ place, schema }) => ({ place, kind: kindAt(operation, place, schema) }))
    // Connections are not offered, so there is none to hide.
    .filter(({ kind }) => kind && kind !== "connection");

/** The code of the answer to the operation's example, with ids that name nothing. */
async function codeFor(caller, operation) {
  const draft = await draftOf(operation, { mark: "nobody", idOf: () => randomUUID() });

  return (await send(caller, operation, draft)).body.code;
}

test("only the listed operations are open", () => {
  const found = operations.filter((operation) => accessOf(operation) === "open");

  expect(found.map(({ operationId }) => operationId).sort()).toEqual(open.toSorted());
});

describe("an anonymous caller, or one with a wrong key, is refused", () => {
  test.each(cases(({ operationId }) => !open.includes(operationId)))("%s", async (_, operation) => {
    for (const key of [undefined, "agw_wrong"]) {
      expect(await codeFor(createCaller(server.gateway, { key }), operation)).toBe(4010003);
    }
  });
});

describe("a caller who may do less is refused", () => {
  const only = (access) => cases((operation) => accessOf(operation) === access);
  const writes = cases(
    (it) => it.method !== "GET" && ["run", "manage", "login"].includes(accessOf(it)),
  );
  let runKey: string;

  beforeAll(async () => {
    const body = JSON.stringify({ name: "run", scope: "run" });
    runKey = (await stranger.caller.raw("POST", "/api/auth/tokens", { body })).body.data.token;
  });

  test.each(only("admin"))("an ordinary user at %s", async (_, operation) => {
    expect(await codeFor(stranger.caller, operation)).toBe(4030004);
  });

  test.each(only("login"))("a key at %s", async (_, operation) => {
    expect(await codeFor(createCaller(server.gateway, { key: stranger.key }), operation)).toBe(
      4030002,
    );
  });

  test.each(only("manage"))("a key of the run scope at %s", async (_, operation) => {
    expect(await codeFor(createCaller(server.gateway, { key: runKey }), operation)).toBe(4030102);
  });

  test.each(writes)("a cookie without its CSRF token at %s", async (_, operation) => {
    const headers = { cookie: stranger.caller.cookie };
    const raw = (method, path) => createCaller(server.gateway).raw(method, path, { headers });

    expect(await codeFor({ raw }, operation)).toBe(4030003);
  });
});

describe("another user's records are hidden", () => {
  const forUsers = (operation) => !["open", "admin"].includes(accessOf(operation));
  const reads = operations.filter((operation) => forUsers(operation) && operation.method === "GET");
  const withIds = cases((operation) => forUsers(operation) && idFieldsOf(operation).length > 0);
  let before: object;

  /** All that a user can read. */
  async function viewOf(tenant) {
    const view = {};

    for (const operation of reads) {
      const { body } = await send(tenant.caller, operation, await draftOf(operation, tenant));
      view[operation.operationId] = withoutKeys(body, [
        "traceId",
        "lastUsedAt",
        "exportTime",
        "fetchedAt",
      ]);
    }

    return view;
  }

  beforeAll(async () => {
    // A record that cannot be made fails the tests that need it, and no others.
    const fields = withIds.flatMap(([, operation]) => idFieldsOf(operation));
    await Promise.allSettled(fields.map(({ kind }) => owner.idOf(kind)));

    before = await viewOf(owner);
  });

  test.each(withIds)("%s answers as if they did not exist", async (_, operation) => {
    const fields = idFieldsOf(operation);
    // The stranger's own record, which this may change or delete, is made anew.
    const tenant = operation.method === "GET" ? stranger : await createTenant(server.gateway);

    /** The answer to a request with these ids in it, and the tenant's own in all other places. */
    async function answerTo(chosen, idOf) {
      let draft = await draftOf(operation, tenant);
      const ids = await Promise.all(chosen.map(({ kind }) => idOf(kind)));
      for (const [index, { place }] of chosen.entries()) {
        draft = withValue(draft, place, ids[index], schemaOf(operation));
      }

      const { status, body } = await send(tenant.caller, operation, draft);
      const text = JSON.stringify(withoutKeys(body, ["traceId"]));
      expect(text).not.toContain(owner.mark);

      // A write that succeeds answers with new ids and times, but must not have kept the id.
      if (status === 200 && operation.method !== "GET")
        return ids.filter((id) => text.includes(id)).length;

      return ids.reduce((rest, id) => rest.replaceAll(id, "ID"), text);
    }

    for (const chosen of [
      ...fields.map((field) => [field]),
      ...(fields.length > 1 ? [fields] : []),
    ]) {
      const unknown = await answerTo(chosen, (kind) =>
        /user|owner/.test(kind) ? "899999" : randomUUID(),
      );
      const foreign = await answerTo(chosen, owner.idOf);

      expect(foreign, chosen.map(({ place }) => place.join(".")).join()).toEqual(unknown);
    }

    // With the tenant's own ids it finds them, or the above has compared nothing.
    const { body } = await send(tenant.caller, operation, await draftOf(operation, tenant));
    const isMissed = /^(404|4000001)/.test(body.code) && !neverStored.includes(body.title);
    expect(isMissed, body.title).toBe(false);
  });

  test("they are in no list", async () => {
    expect(JSON.stringify(before)).toContain(owner.mark);
    expect(JSON.stringify(await viewOf(stranger))).not.toContain(owner.mark);
  });

  test("none of those requests has changed them", async () => {
    expect(await viewOf(owner)).toEqual(before);
  });
});

describe("wrong input gets a 4xx envelope, and no input a 500", () => {
  const takesInput = ({ parameters, requestBody }) => parameters || requestBody;

  test.each(cases(takesInput))("%s", async (_, operation) => {
    const tenant = operation.method === "GET" ? stranger : await createTenant(server.gateway);
    const caller = accessOf(operation) === "admin" ? server.api : tenant.caller;
    const hasJson = "application/json" in (operation.requestBody?.content ?? {});
    const problems = [];

    const changesBy = (valuesOf) =>
      [...fieldsOf(operation)].flatMap((field) =>
        valuesOf(field, hasJson && field.place[0] === "body").map((value) => ({
          place: field.place,
          value,
        })),
      );

    async function check({ place, value }, isFine) {
      const draft = withValue(await draftOf(operation, tenant), place, value, schemaOf(operation));
      const { status, body } = await send(caller, operation, draft);
      if (isFine(status, body)) return;

      problems.push(
        `${place.join(".")} = ${JSON.stringify(value)?.slice(0, 40)}: ${status} ${body.title}`,
      );
    }

    const bodies = operation.requestBody
      ? wrongBodies.map((value) => ({ place: ["rawBody"], value }))
      : [];
    for (const change of [...changesBy(wrongValuesOf), ...bodies]) {
      await check(change, (status, { code }) => status >= 400 && status < 500 && code > 0);
    }

    // A valid request gets 501 for what a Worker cannot do, and 502 if its host is offline.
    for (const change of sample(changesBy(awkwardValuesOf))) {
      await check(change, (status) => status < 500 || [501, 502].includes(status));
    }

    expect(problems).toEqual([]);
  });
});

function sample(all) {
  const size = Math.min(all.length, awkwardSample);

  return fc.sample(fc.subarray(all, { minLength: size, maxLength: size }), {
    seed: 1,
    numRuns: 1,
  })[0];
}

function withoutKeys(value, keys) {
  return JSON.parse(
    JSON.stringify(value, (key, child) => (keys.includes(key) ? undefined : child)),
  );
}
