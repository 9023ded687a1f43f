import { describe, expect, test } from "vitest";
import { useGateway } from "../support/gateway.ts";
import { bearer, remoteAgentBody, startRemote } from "./remote-server.ts";

const server = useGateway();

const key = "a-key-for-the-remote-agent";
const start = (options?) => startRemote(() => {}, options);
const preview = (body, api = server.api) => api.post("/api/agents/a2a-card/preview", body);
const refresh = ({ id }, api = server.api) =>
  api.post("/api/agents/a2a-card/refresh", { agentId: id });
const create = (endpoint, fields?) =>
  server.api.post("/api/agents", remoteAgentBody(endpoint, fields));

describe("a preview", () => {
  test.for(["1.0", "0.3"])(
    "finds a card of %s and 256 KiB however its address is typed",
    async (version) => {
      const { url, card, app } = await start({ version });
      app.get("/card", (_, response) =>
        response.send(`\ufeff${JSON.stringify(card).padEnd(256 * 1024 - 3)}`),
      );

      for (const cardUrl of [
        url,
        ` ${url}/ `,
        `${url}/.well-known/agent-card.json`,
        `${url}/card`,
      ]) {
        expect(await preview({ cardUrl })).toEqual({
          card,
          interfaceUrl: `${url}/rpc`,
          protocolBinding: "JSONRPC",
          protocolVersion: version,
          streaming: true,
        });
      }
    },
  );

  test.for([
    ["HTTP 404", undefined],
    ["not valid JSON", "<html>"],
    ["no card", "[]"],
    ["larger than 256 KiB", JSON.stringify({ name: "x" }).padEnd(256 * 1024 + 1)],
    ["no interface", '{"name": "x", "url": "/", "preferredTransport": "GRPC"}'],
    ["cannot be called", '{"name": "x", "url": "ftp://files.invalid/"}'],
  ])("says what is wrong: %s", async ([cause, body]) => {
    const { url, app } = await start();
    if (body) app.get("/card.json", (_, response) => response.send(body));

    await expect(preview({ cardUrl: `${url}/card.json` })).rejects.toMatchObject({
      code: 5020120,
      title: expect.stringContaining(cause),
    });
  });
});

describe("credentials", () => {
  test("are stored encrypted, never shown, and kept by an edit", async () => {
    const { url } = await start({ key });
    await expect(create({ cardUrl: url })).rejects.toThrow("HTTP 401. Check the credentials");

    const agent = await create({ cardUrl: url, credentials: bearer(`${url}/`, key) });
    const stored = await server.gateway.query("select * from agents");

    expect(agent.a2aEndpoint.credentialHeaderNames).toEqual([
      { origin: url, names: ["Authorization"] },
    ]);
    expect(JSON.stringify([agent, stored, server.gateway.logs])).not.toContain(key);

    for (const a2aEndpoint of [
      undefined,
      agent.a2aEndpoint,
      { cardUrl: url, credentials: bearer(url, null) },
    ]) {
      await server.api.put(`/api/agents/${agent.id}`, { a2aEndpoint, extra: agent.extra });
      expect(await preview({ cardUrl: url, agentId: agent.id })).toMatchObject({ streaming: true });
    }

    await server.api.put(`/api/agents/${agent.id}`, {
      a2aEndpoint: { cardUrl: url, credentials: [] },
    });
    await expect(refresh(agent)).rejects.toThrow("HTTP 401");
  });

  test("go to no other origin, and serve no other user", async () => {
    const [{ url, app }, other] = [await start({ key }), await start()];
    const agent = await create({ cardUrl: url, credentials: bearer(url, key) });
    const agentId = agent.id;
    app.get("/moved.json", (_, response) =>
      response.redirect(`${other.url}/.well-known/agent-card.json`),
    );

    await preview({ cardUrl: other.url, agentId });
    await preview({ cardUrl: `${url}/moved.json`, agentId });
    await expect(
      preview({ cardUrl: other.url, agentId, credentials: bearer(other.url, null) }),
    ).rejects.toThrow("Enter the value of Authorization again");
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([
      undefined,
      undefined,
    ]);

    const user = await server.gateway.addUser();
    await expect(preview({ cardUrl: url, agentId }, user)).rejects.toMatchObject({ code: 4040007 });
    await expect(refresh(agent, user)).rejects.toMatchObject({ code: 4040007 });
  });
});

test("the stored card changes by a refresh, and stays while its server is down", async () => {
  const remote = await start();
  const agent = await create({ cardUrl: remote.url });

  remote.card.capabilities = {};
  const { a2aEndpoint, updateTime } = await refresh(agent);
  expect(updateTime).toBeNull();
  expect([agent.a2aEndpoint.streaming, a2aEndpoint.streaming]).toEqual([true, false]);

  remote.stop();
  await expect(refresh(agent)).rejects.toThrow("could not be reached");
  expect(
    await server.api.put(`/api/agents/${agent.id}`, { displayName: "New", a2aEndpoint }),
  ).toMatchObject({
    displayName: "New",
    a2aEndpoint,
  });
});

test("only an A2A agent has an endpoint, and it has nothing that would run here", async () => {
  const { url: cardUrl } = await start();

  for (const [field, fields] of [
    ["a2aEndpoint", { a2aEndpoint: undefined }],
    ["a2aEndpoint", { externalAgentKind: 1 }],
    ["extra", { extra: '{"a": 1}' }],
    ["environmentVariables", { environmentVariables: { A: "b" } }],
    ["responseSchema", { responseSchema: "{}" }],
    ["modelProviderId", { modelProviderId: "019b7a3e-6d20-7c83-b1f4-58a0c3e9d217" }],
  ]) {
    await expect(create({ cardUrl }, fields)).rejects.toThrow(`${field}: `);
  }
});

test("in Production a card on this machine is not fetched", async () => {
  const remote = await start();
  await server.gateway.restart({ AGW_ENVIRONMENT: "Production" });

  await expect(preview({ cardUrl: remote.url })).rejects.toMatchObject({ code: 4000049 });
  expect(remote.requests).toEqual([]);
});
