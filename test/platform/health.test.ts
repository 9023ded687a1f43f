import { afterAll, beforeAll, expect, test } from "vitest";
import { version } from "../../package.json";
import { createCaller } from "../support/api.ts";
import { adminPassword, type Gateway, startGateway } from "../support/gateway.ts";
import { startLibsqlServer } from "../support/libsql-server.ts";

let gateway: Gateway;

const get = (path) => createCaller(gateway).raw("GET", path);
const health = async () => ({
  live: (await get("/api/health/live")).status,
  ready: (await get("/api/health/ready")).status,
});

beforeAll(async () => {
  gateway = await startGateway();
});
afterAll(() => gateway?.stop());

test("a gateway that is set up says so to anyone", async () => {
  expect(await health()).toEqual({ live: 200, ready: 200 });
  expect((await get("/api/server-info")).body.data).toEqual({
    serverVersion: version,
    apiMajorVersion: 1,
    initialized: true,
    serverId: null,
  });
});

test("a failure is logged under the answer's trace id, without its query or a password", async () => {
  await gateway.signIn();
  const { headers } = await get("/api/agents?access_token=agw_private");
  const entry = () => gateway.logs.find((line) => line.includes(headers.get("x-trace-id")));

  await expect.poll(entry).toBeDefined();
  expect(JSON.parse(entry())).toMatchObject({ event: "request", path: "/api/agents", status: 401 });
  expect(gateway.logs.join()).not.toMatch(new RegExp(`agw_private|${adminPassword}`));
});

test("without its secrets it lives, is not ready, and says what to set", async () => {
  await gateway.restart({ AGW_SECRET: undefined });

  expect(await health()).toEqual({ live: 200, ready: 503 });
  expect((await get("/api/server-info")).body.data.initialized).toBe(false);
  expect((await get("/api/agents")).body).toMatchObject({
    code: 5030002,
    title: expect.stringContaining("AGW_SECRET"),
  });
});

test("a wrong setting is named in every answer", async () => {
  await gateway.restart({ AGW_ENVIRONMENT: "Staging" });
  const response = await fetch(`${gateway.url}/api/health/live`);

  expect(await response.json()).toMatchObject({
    code: 5000101,
    title: expect.stringContaining("AGW_ENVIRONMENT"),
  });
});

test("it is not ready while its database is away, and migrates when that is back", async () => {
  const database = await startLibsqlServer();
  database.beforeAnswer = (response) => new Promise(() => response.destroy());
  await gateway.restart(database.settings);

  expect(await health()).toEqual({ live: 200, ready: 503 });
  await expect.poll(() => gateway.logs.join()).toContain('"event":"not-ready"');

  database.beforeAnswer = async () => {};
  expect(await (await gateway.admin()).get("/api/agents")).toEqual([]);
  expect(await health()).toEqual({ live: 200, ready: 200 });
});
