import { expect, onTestFinished, test } from "vitest";
import { startEverythingServer } from "../support/mcp-server.ts";
import { calling, fullAccess, useTurns } from "./fixtures.ts";

const turns = useTurns();
const { provider, connect, newAgent, register, addServer, agentWith } = turns;
const { resultsSent, toolsOffered } = turns;

const saying = (text) => ({ run: () => text });

test.each([
  ["http", "url", "Anthropic"],
  ["sse", "sseUrl", "OpenAIResponses"],
])("a turn calls the reference server over %s", async (transportType, address, providerType) => {
  const everything = await startEverythingServer();
  onTestFinished(everything.stop);
  const { id } = await register(everything[address], { transportType });
  const agent = await newAgent({ providerType, mcpToolServerIds: [id] });
  provider.script(calling(["echo", { message: "Grüße" }], ["get-sum", { a: 2, b: 3 }]), "Done.");

  const turn = await (await connect(fullAccess)).run(agent, "Try them");

  expect(turn).toMatchObject({ status: "completed", warnings: [] });
  expect(toolsOffered().length).toBeGreaterThan(10);
  expect(resultsSent()).toEqual(["Echo: Grüße", "The sum of 2 and 3 is 5."]);
});

test("names that are long, dotted or taken reach the model in a form it takes, and come back", async () => {
  const long = "x".repeat(70);
  const first = await addServer(
    {
      "files.read": saying("dotted"),
      files_read: saying("plain"),
      [`${long}a`]: saying("long a"),
      [`${long}b`]: saying("long b"),
      "1st": saying("digit"),
      search: saying("first"),
    },
    { name: "A wiki" },
  );
  const second = await addServer({ search: saying("second") }, { name: "B/shop" });
  const agent = await newAgent({ mcpToolServerIds: [second.id, first.id] });
  provider.script(({ tools }) => calling(...tools.map(({ name }) => name)), "Done.");

  await (await connect(fullAccess)).run(agent, "Call them all");

  expect(toolsOffered().slice(-2)).toEqual(["search", "B_shop_search"]);
  expect(resultsSent()).toEqual([
    "dotted",
    "plain",
    "long a",
    "long b",
    "digit",
    "first",
    "second",
  ]);
});

test("schemas with references, unions or no properties reach the provider as plain objects", async () => {
  const node = { type: "object", properties: { next: { $ref: "#/$defs/node" } } };
  const withSchema = (inputSchema) => ({ ...saying("ok"), inputSchema });
  const { agent } = await agentWith({
    bare: withSchema({ type: "object" }),
    linked: withSchema({ ...node, $defs: { node } }),
    either: withSchema({
      type: "object",
      oneOf: [
        { properties: { id: { type: "string" } }, required: ["id"] },
        { properties: { tags: { type: "array" } } },
      ],
    }),
  });

  await (await connect()).run(agent, "Hi");

  expect(provider.requests[0].tools.map(({ parameters }) => parameters.properties)).toEqual([
    {},
    { next: { type: "object", properties: { next: {} } } },
    { id: { type: "string" }, tags: { type: "array", items: {} } },
  ]);
});

test("references do not multiply a large schema", async () => {
  const large = { type: "string", description: "x".repeat(20_000) };
  const properties = Object.fromEntries(
    Array.from({ length: 400 }, (_, index) => [`p${index}`, { $ref: "#/$defs/large" }]),
  );
  const inputSchema = { type: "object", properties, $defs: { large } };
  const { agent } = await agentWith({ wide: { ...saying("ok"), inputSchema } });

  await (await connect()).run(agent, "Hi");

  const [{ parameters }] = provider.requests[0].tools;
  expect(parameters.properties.p0).toEqual(large);
  expect(JSON.stringify(parameters).length).toBeLessThan(100_000);
});

test("a turn that calls no tool does not reach a server whose tools are known", async () => {
  const { agent, mcp } = await agentWith({ ping: saying("pong") });
  const hub = await connect();
  await hub.run(agent, "First");
  await expect.poll(mcp.sessionCount).toBe(0);
  const before = mcp.requests.length;

  await hub.run(agent, "Second");

  expect(toolsOffered()).toEqual(["ping"]);
  expect(mcp.requests).toHaveLength(before);
});

test("a header tells the server who asks, and in which turn", async () => {
  const mcp = await addServer(
    { whoami: saying("you") },
    { headers: { Authorization: "Bearer s3cret-token", "X-Asker": "{{userId}} {{turnId}}" } },
  );
  const agent = await newAgent({ mcpToolServerIds: [mcp.id] });
  provider.script(calling("whoami"), "Done.");

  const turn = await (await connect(fullAccess)).run(agent, "Who?");

  expect(mcp.calls[0].headers).toMatchObject({
    authorization: "Bearer s3cret-token",
    "x-asker": `${agent.createBy} ${turn.id}`,
  });
});

test("a session that expires between two calls is opened anew, and closed after the turn", async () => {
  const { agent, mcp } = await agentWith({ ping: saying("pong") });
  const expireAndCall = () => {
    mcp.expireSessions();
    return calling("ping");
  };
  provider.script(calling("ping"), expireAndCall, "Done.");

  await (await connect(fullAccess)).run(agent, "Go");

  expect(resultsSent()).toEqual(["pong", "pong"]);
  expect(mcp.calls).toHaveLength(2);
  await expect.poll(mcp.sessionCount).toBe(0);
});

test("the turn goes on without a dead server, and says so", async () => {
  const alive = await addServer({ ping: saying("pong") });
  const dead = await addServer({}, { name: "Dead" });
  await dead.stop();
  const agent = await newAgent({ mcpToolServerIds: [alive.id, dead.id] });
  provider.script(calling("ping"), "Done.");

  const turn = await (await connect(fullAccess)).run(agent, "Go");

  expect(turn.status).toBe("completed");
  expect(turn.warnings).toEqual([expect.stringMatching(/Dead.*goes on without it/)]);
  expect(resultsSent()).toEqual(["pong"]);
});
