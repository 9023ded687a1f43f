import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { mcpServers } from "../../src/tools/tables.ts";
import { addAgent, storedRow } from "../agents/fixtures.ts";
import type { Caller } from "../support/api.ts";
import { useGateway } from "../support/gateway.ts";
import { startEverythingServer, startMcpServer } from "../support/mcp-server.ts";

const server = useGateway();
const path = "/api/mcp-tool-servers";
const mask = "********";

let api: Caller;

beforeEach(async () => {
  api = await server.gateway.addUser();
});

const settings = (fields?) => ({
  name: "Orders",
  transportType: "http",
  url: "https://orders.example.com/mcp",
  ...fields,
});
const add = (fields?) => api.post(path, settings(fields));
const connect = ({ id }) => api.post(`${path}/connect`, { mcpToolServerId: id });

const rowOf = ({ id }) => storedRow(server.gateway, mcpServers, id);

async function startBackend(start = () => startMcpServer({ find: {} })) {
  const backend = await start();
  onTestFinished(backend.stop);

  return backend;
}

describe("an MCP server", () => {
  test("keeps its headers secret, and a mask keeps their values", async () => {
    const backend = await startBackend();
    const headers = { Authorization: "Bearer sesame", "X-User": "id={{ userId }};turn={{turnId}}" };
    const saved = await add({ url: ` ${backend.url} `, transportType: "HTTP", headers });

    expect(saved).toMatchObject({ transportType: "http", url: backend.url, enabled: true });
    expect(saved.headers).toEqual({ Authorization: mask, "X-User": mask });
    expect(await api.get(path)).toEqual([saved]);
    expect(JSON.stringify(await rowOf(saved))).not.toContain("sesame");

    await api.put(`${path}/${saved.id}`, { ...saved, name: "Renamed" });
    await connect(saved);

    expect(backend.requests[0].headers).toMatchObject({
      authorization: "Bearer sesame",
      "x-user": `id=${api.userId};turn=`,
    });
  });

  test("never sends a masked value to a new address", async () => {
    const saved = await add({ headers: { Authorization: "Bearer sesame" } });

    await expect(
      api.put(`${path}/${saved.id}`, { ...saved, url: "https://orders.example.com/other" }),
    ).rejects.toMatchObject({ code: 4000001 });
    expect(await api.get(`${path}/${saved.id}`)).toEqual(saved);
  });

  test.each([`${mask}Bearer new`, `Bearer new${mask}`])(
    "keeps its secret when a new one is typed beside the mask: %s",
    async (Authorization) => {
      const saved = await add({ headers: { Authorization: "Bearer sesame" } });

      await expect(
        api.put(`${path}/${saved.id}`, { ...saved, headers: { Authorization } }),
      ).rejects.toThrow("value of Authorization again");
    },
  );

  test("keeps a new secret that races with a mask", async () => {
    const backend = await startBackend();
    const saved = await add({ url: backend.url, headers: { Key: "old" } });
    const put = (Key) => api.send("PUT", `${path}/${saved.id}`, { ...saved, headers: { Key } });

    await Promise.all([put("new"), put(mask), put(mask)]);
    await connect(saved);

    expect(backend.requests[0].headers.key).toBe("new");
  });

  test.each([
    [{ transportType: "stdio", command: "npx", url: null }, 4000001],
    [{ transportType: "pigeon" }, 4000001],
    [{ url: " " }, 4000038],
    [{ url: "orders.example.com" }, 4000049],
    [{ url: "https://me:secret@orders.example.com" }, 4000049],
    [{ name: " " }, 4000001],
    [{ headers: { A: "b\r\nC: d" } }, 4000001],
    [{ headers: { Key: "a", key: "b" } }, 4000001],
    [{ headers: { A: "{{email}}" } }, 4000001],
    [{ headers: { A: `{{${" ".repeat(30_000)}x` } }, 0],
    [{ headers: { A: mask } }, 4000001],
    [{ headers: { A: "x".repeat(32 * 1024) } }, 4000001],
    [{ headers: { A: "x".repeat(32 * 1024 - 8) } }, 0],
  ])("with settings %# gets the code of what is wrong with them", async (fields, code) => {
    expect((await api.send("POST", path, settings(fields))).body.code).toBe(code);
  });

  test.for([
    ["name", 200],
    ["description", 2000],
    ["url", 2048],
  ])("takes a %s of up to %i characters", async ([field, limit]) => {
    const fieldsOf = (length) => ({ [field]: "https://orders.example.com/".padEnd(length, "x") });

    expect(await add(fieldsOf(limit))).toMatchObject(fieldsOf(limit));
    await expect(add(fieldsOf(limit + 1))).rejects.toThrow(new RegExp(`${field}: .*${limit}`));
  });

  test.each([
    [{ orders: "off" }, "policy off for orders. Give it that for Shop first"],
    [{ Orders: "off", Shop: "ask" }, "Give it that for Shop first"],
    [{ Orders_refund: "ask" }, "Give it that for Shop_refund first"],
  ])("keeps its name while %j would no longer bind it", async (toolPolicies, advice) => {
    await addAgent(api, { toolPolicies });
    const saved = await add();

    await expect(api.put(`${path}/${saved.id}`, settings({ name: "Shop" }))).rejects.toThrow(
      advice,
    );
    expect(await api.get(`${path}/${saved.id}`)).toEqual(saved);
  });

  test.each([
    [{ Orders: "allow", refund: "off" }, "Shop"],
    [{ Orders: "ask", shop: "ask" }, "Shop"],
    [{ Orders: "off", Orders_refund: "ask" }, "ORDERS"],
  ])("under %j can be renamed to %s", async (toolPolicies, name) => {
    await addAgent(api, { toolPolicies });

    expect(await api.put(`${path}/${(await add()).id}`, settings({ name }))).toMatchObject({
      name,
    });
  });

  test("is bound to agents at once, through an update and until it is deleted", async () => {
    const agent = await addAgent(api);
    const { id } = await add({ agentIds: [agent.id, agent.id] });

    expect((await api.put(`${path}/${id}`, settings())).agentMcpToolServers).toEqual([
      { agentId: agent.id, mcpToolServerId: id },
    ]);

    await api.delete(`${path}/${id}`);
    expect((await api.get(`/api/agents/${agent.id}`)).agentMcpToolServers).toEqual([]);
  });

  test("does not exist for another user, and cannot be bound to their agent", async () => {
    const { id } = await add();
    const agent = await addAgent(api);
    const other = await server.gateway.addUser();

    const answers = await Promise.all([
      other.send("GET", `${path}/${id}`),
      other.send("PUT", `${path}/${id}`, settings()),
      other.send("DELETE", `${path}/${id}`),
      other.send("POST", `${path}/connect`, { mcpToolServerId: id }),
      other.send("POST", path, settings({ agentIds: [agent.id] })),
    ]);

    expect(answers.map(({ body }) => body.code)).toEqual([...Array(4).fill(4040007), 4000001]);
    expect(await other.get(path)).toEqual([]);
  });

  test("is paged, and found by name", async () => {
    for (const name of ["Orders EU", "Orders US", "Wiki"]) await add({ name });

    expect(await api.get(`${path}/paged?search=orders&pageSize=1`)).toMatchObject({
      items: [{ name: "Orders US" }],
      total: 2,
    });
  });
});

describe("connecting", () => {
  test.each([
    ["http", "url"],
    ["sse", "sseUrl"],
  ])(
    "over %s lists the reference server's tools from inside workerd",
    async (transportType, key) => {
      const backend = await startBackend(startEverythingServer);
      const { status, tools } = await connect(await add({ transportType, url: backend[key] }));

      expect(status).toBe("success");
      expect(tools).toContainEqual(expect.objectContaining({ name: "echo", isReadOnly: true }));
    },
  );

  test("caches the list until the address or the headers change", async () => {
    const { url, sseUrl } = await startBackend();
    const saved = await add({ url, headers: { Key: "a" } });

    async function cacheAfter(changes) {
      await connect(saved);
      await api.put(`${path}/${saved.id}`, { ...saved, ...changes });
      const { tools, toolsTime } = await rowOf(saved);

      return [tools?.[0].name ?? null, toolsTime];
    }

    expect(await cacheAfter({ name: "Renamed" })).toEqual(["find", expect.any(String)]);
    expect(await cacheAfter({ headers: null })).toEqual([null, null]);
    expect(await cacheAfter({ headers: null, url: sseUrl })).toEqual([null, null]);
  });

  test("does not cache a list for settings that have changed meanwhile", async () => {
    const backend = await startBackend();
    const saved = await add({ url: backend.url });

    backend.intercept = async (_request, _response, body) => {
      if (body?.method === "tools/list") await api.put(`${path}/${saved.id}`, settings());
    };

    expect((await connect(saved)).status).toBe("success");
    expect((await rowOf(saved)).tools).toBeNull();
  });

  test("tells why it failed, without the secret", async () => {
    const backend = await startBackend();
    backend.intercept = ({ headers }, response) =>
      response.writeHead(401).end(`Unknown: ${headers.authorization}`);

    const result = await connect(
      await add({ url: backend.url, headers: { Authorization: "sesame" } }),
    );

    expect(result).toEqual({ status: "failed", tools: [], error: expect.stringContaining("401") });
    expect(result.error + server.gateway.logs.join()).not.toContain("sesame");
  });

  test("takes no header along a redirect to another origin", async () => {
    const [backend, elsewhere] = [await startBackend(), await startBackend()];
    backend.intercept = (_request, response) =>
      response.writeHead(307, { location: elsewhere.sseUrl }).end();

    for (const transportType of ["http", "sse"]) {
      const saved = await add({ transportType, url: backend.url, headers: { Key: "sesame" } });
      expect((await connect(saved)).status).toBe("failed");
    }
    expect(JSON.stringify(elsewhere.requests)).not.toContain("sesame");
  });
});
