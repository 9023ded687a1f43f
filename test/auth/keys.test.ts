import { beforeAll, describe, expect, test } from "vitest";
import { operations } from "../openapi/document.ts";
import { createCaller } from "../support/api.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import {
  addKey,
  changeCredentials,
  hoursFromNow,
  startOpenTurn,
  unauthenticated,
} from "./fixtures.ts";

const server = useGateway();
const provider = useFakeProvider();
let browser: ReturnType<typeof createCaller>;
let agent: { id: string };

beforeAll(async () => {
  browser = await server.gateway.signIn();
  agent = await addAgent(server.api, provider, { systemPrompt: "A private prompt." });
});

const newKey = (fields?) => addKey(server.gateway, browser, fields);
const listed = async ({ keyId }) =>
  (await browser.get("/api/auth/tokens")).find(({ id }) => id === keyId);

test("a key is shown once, and acts as its creator", async () => {
  const { token, ...key } = await browser.post("/api/auth/tokens", { name: " laptop " });
  const session = await createCaller(server.gateway, { key: token }).get("/api/auth/session");

  expect(token).toMatch(/^agw_[\w-]{43}$/);
  expect(key).toMatchObject({ name: "laptop", prefix: token.slice(0, 12), scope: "manage" });
  expect((await browser.get("/api/auth/tokens"))[0]).toEqual({
    ...key,
    lastUsedAt: expect.toBeOneOf([null, expect.any(String)]),
  });
  expect(session).toMatchObject({ accessMode: "bearer", userId: "1001", isAdmin: true });
});

test("a key cannot list, make or revoke keys", async () => {
  const { api } = server;
  const refusal = { code: 4030002 };

  await expect(api.get("/api/auth/tokens")).rejects.toMatchObject(refusal);
  await expect(api.post("/api/auth/tokens", { name: "x" })).rejects.toMatchObject(refusal);
  await expect(api.delete(`/api/auth/tokens/${api.keyId}`)).rejects.toMatchObject(refusal);
});

test("names of keys are unique in any letter case", async () => {
  await newKey({ name: "Büro" });

  await expect(newKey({ name: "BÜRO" })).rejects.toMatchObject({ code: 4090007 });
});

test.each([
  ["name", " "],
  ["scope", "admin"],
  ["expiresAt", "2020-01-01T00:00:00Z"],
  ["expiresAt", "2999-01-01T00:00:00"],
])("a key whose %s is %j is refused", async (field, value) => {
  await expect(newKey({ [field]: value })).rejects.toMatchObject({
    code: 4000001,
    title: expect.stringContaining(field),
  });
});

test("an expired key stays listed, and works neither for requests nor on its open socket", async () => {
  const key = await newKey({ expiresAt: "2999-01-01T02:00:00+02:00" });
  const hub = await openHub(server.gateway, key);
  expect(await listed(key)).toMatchObject({ expiresAt: "2999-01-01T00:00:00.000Z" });

  await changeCredentials(server.gateway, "id", key.keyId, { expireTime: hoursFromNow(0) });

  await expect(key.get("/api/agents")).rejects.toMatchObject(unauthenticated);
  await expect(hub.start(agent, "Hi")).rejects.toThrow("4010003");
  expect(String(await hub.closed)).toContain("4010003");
  expect(provider.requests).toEqual([]);
  expect(await listed(key)).toBeDefined();
});

test("a key's last use is noted at most every five minutes", async () => {
  const key = await newKey();
  const lastUse = async () => (await listed(key)).lastUsedAt;
  expect(await lastUse()).toBeNull();

  await key.get("/api/agents");
  await expect.poll(lastUse).not.toBeNull();

  const first = await lastUse();
  await key.get("/api/agents");
  expect(await lastUse()).toBe(first);

  await changeCredentials(server.gateway, "id", key.keyId, { lastUsedTime: hoursFromNow(-0.1) });
  await key.get("/api/agents");
  await expect.poll(async () => (await lastUse()) > first).toBe(true);
});

test.each([
  ["by its owner", (key) => browser.delete(`/api/auth/tokens/${key.keyId}`)],
  ["by itself", (key) => key.post("/api/auth/desktop/logout")],
])("a key that is revoked %s hears no more of a turn, which goes on", async (_, revoke) => {
  const key = await newKey();
  const hub = await openHub(server.gateway, key);
  const other = await openHub(server.gateway, server.api, { conversationId: hub.conversationId });
  const { tap, turnId } = await startOpenTurn(provider, hub, agent);
  await other.dispatch("SubscribeTurn", { turnId });

  await revoke(key);
  tap.end("two");

  expect(await other.finished(turnId)).toMatchObject({ status: "completed", text: "One two" });
  expect(String(await hub.closed)).toContain("4010003");
  expect(hub.turn(turnId).text).toBe("One ");
  await expect(key.get("/api/projects")).rejects.toMatchObject(unauthenticated);
  await expect(browser.delete(`/api/auth/tokens/${key.keyId}`)).rejects.toMatchObject({
    code: 4040008,
  });
});

describe("a key of the run scope", () => {
  test("runs its owner's agents and reads the conversations, but not the settings", async () => {
    const key = await newKey({ scope: "run" });
    const hub = await openHub(server.gateway, key);
    const agents = JSON.stringify(await key.get("/api/agents"));

    expect((await hub.run(agent, "Hi")).text).toBe("You said: Hi");
    expect(
      JSON.stringify(
        await key.get(
          `/api/projects/${hub.projectId}/conversations/${hub.conversationId}/messages`,
        ),
      ),
    ).toContain("You said: Hi");
    expect(agents).toContain(agent.id);
    expect(agents).not.toContain("A private prompt.");
    expect(await key.get("/api/auth/session")).toMatchObject({ scope: "run", isAdmin: false });
  });

  test("is refused every write but those to conversations and its own access", async () => {
    const key = await newKey({ scope: "run" });
    const ownAccess = ["login", "logout", "exchangeDesktopCode", "revokeOwnKey"];
    const writes = operations.filter(
      ({ method, path, operationId }) =>
        method !== "GET" &&
        !/^\/api\/projects\/.*conversations/.test(path) &&
        !ownAccess.includes(operationId),
    );

    expect(writes.length).toBeGreaterThan(30);
    for (const { method, path } of writes.filter(({ path }) => path.startsWith("/api/"))) {
      const { status } = await key.send(method, path.replaceAll(/\{\w+\}/g, agent.id), {});
      expect(status, `${method} ${path}`).toBe(403);
    }
  });
});
