import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { agents } from "../../src/agents/tables.ts";
import { useGateway } from "../support/gateway.ts";
import {
  addAgent,
  addEquipment,
  addLink,
  agentBody,
  agentUpdate,
  codesOf,
  entries,
  externalBody,
  storedRow,
  tool,
  unknownId,
} from "./fixtures.ts";

const server = useGateway();
const KiB = 1024;

const update = (agent, fields, api = server.api) =>
  api.put(`/api/agents/${agent.id}`, agentUpdate(agent, fields));
const patch = ({ id }, fields) => server.api.put(`/api/agents/${id}`, fields);
const addExternal = (kind, fields) => server.api.post("/api/agents", externalBody(kind, fields));

function toolsOfSize(bytes) {
  const tools = (note) => [{ kind: "tool", definition: { name: "web_fetch", options: { note } } }];

  return tools("n".repeat(bytes - JSON.stringify(tools("")).length));
}

/** Names of at most 200 characters, whose JSON with their policies has that many bytes. */
function policiesOfSize(bytes) {
  const names = Array.from({ length: 163 }, (_, index) => String(index).padEnd(191, "n"));
  const policies = (last) => Object.fromEntries([...names, last].map((name) => [name, "off"]));

  return policies("n".repeat(bytes - JSON.stringify(policies("")).length));
}

describe("responseSchema", () => {
  const schema = '{ "type": "object",\r\n  "maximum": 1.0, "$ref": "https://example.com/ü" }';

  test("is kept as text, in every answer but the plain list", async () => {
    const user = await server.gateway.addUser();
    const agent = await addAgent(user, { responseSchema: `\ufeff ${schema}\n` });

    const answers = [
      agent,
      await user.get(`/api/agents/${agent.id}`),
      (await user.get("/api/agents/paged")).items[0],
      await update(agent, {}, user),
      await user.put("/api/agents/enabled", { agentId: agent.id, enable: true }),
    ];
    const [listed] = await user.get("/api/agents");

    expect(answers).toMatchObject(Array(5).fill({ responseSchema: schema, resultFormat: "json" }));
    expect(listed.resultFormat).toBe("json");
    expect(listed).not.toHaveProperty("responseSchema");
  });

  test.for([
    [undefined, schema, "json"],
    [null, null, "markdown"],
    ["", null, "markdown"],
    [" \r\n", null, "markdown"],
    ["{}", "{}", "json"],
  ])("given as %j in an update becomes %j", async ([given, responseSchema, resultFormat]) => {
    const system = await addAgent(server.api, { responseSchema: schema });
    const external = await addExternal(1, { responseSchema: schema });
    const fields = { responseSchema: given, resultFormat: "ignored" };

    expect(await update(system, fields)).toMatchObject({ responseSchema, resultFormat });
    expect(await patch(external, fields)).toMatchObject({ responseSchema, resultFormat });
  });

  test("must be JSON text with an object at its root", async () => {
    const agent = await addAgent(server.api, { responseSchema: schema });
    const refusal = { code: 4000001, errors: { responseSchema: expect.any(Array) } };

    for (const responseSchema of ["{", "[]", "null", "true", '"text"', "{} {}", {}]) {
      const body = agentBody(agent.modelProviderId, { responseSchema });

      await expect(server.api.post("/api/agents", body)).rejects.toMatchObject(refusal);
      await expect(update(agent, { responseSchema })).rejects.toMatchObject(refusal);
    }
    expect(await server.api.get(`/api/agents/${agent.id}`)).toEqual(agent);
  });

  test("is refused by a Pi agent, unless it is blank", async () => {
    const agent = await addExternal(3, { responseSchema: " " });

    await expect(addExternal(3, { responseSchema: "{}" })).rejects.toMatchObject({ code: 4000001 });
    await expect(patch(agent, { responseSchema: "{}" })).rejects.toMatchObject({ code: 4000001 });
    expect(await patch(agent, { responseSchema: null })).toMatchObject({
      resultFormat: "markdown",
    });
  });
});

describe("a System agent", () => {
  test("loses the equipment that an update leaves out, and keeps its options", async () => {
    const user = await server.gateway.addUser();
    const ids = await addEquipment(server.gateway, user);
    const kept = {
      modelOptions: { temperature: 0, top_k: 4 },
      maxSteps: 5,
      toolPolicies: { a: "ask" },
    };
    const agent = await addAgent(user, {
      ...ids,
      ...kept,
      tools: [tool("web_fetch")],
      environmentVariables: { A: "1" },
      enableSummary: true,
      summaryModelProviderId: (await addLink(user)).id,
    });

    expect(agent).toMatchObject({
      agentSkillRelations: [{ agentId: agent.id, skillId: ids.skillIds[0] }],
      agentMcpToolServers: [{ agentId: agent.id, mcpToolServerId: ids.mcpToolServerIds[0] }],
    });
    expect(await update(agent, { name: "new", type: 1, extra: "ignored" }, user)).toEqual({
      ...agent,
      ...kept,
      tools: [],
      environmentVariables: {},
      enableSummary: false,
      summaryModelProviderId: null,
      agentSkillRelations: [],
      agentMcpToolServers: [],
      updateTime: expect.any(String),
      updateBy: user.userId,
    });

    const cleared = { modelOptions: null, maxSteps: null, toolPolicies: null };
    expect(await update(agent, cleared, user)).toMatchObject(cleared);
  });

  test("needs its texts and a link", async () => {
    const agent = await addAgent(server.api);

    for (const field of Object.keys(agentUpdate(agent))) {
      await expect(update(agent, { [field]: undefined })).rejects.toThrow(`${field}: is required`);
    }
    await expect(update(agent, { modelProviderId: null })).rejects.toMatchObject({ code: 4000035 });
    await expect(server.api.post("/api/agents", agentBody())).rejects.toMatchObject({
      code: 4000035,
    });
  });

  test("reads the same as people type it", async () => {
    const user = await server.gateway.addUser();
    const link = await addLink(user);
    const [skillId] = (await addEquipment(server.gateway, user)).skillIds;

    const agent = await user.post("/api/agents", {
      ...agentBody(` ${link.id.toUpperCase()} `, { name: " ", type: "0" }),
      MaxSteps: "3",
      tools: [{ Kind: "TOOLBLOCK", definition: { name: " Todo ", options: {} } }],
      toolPolicies: { " web_fetch ": " Allow" },
      skillIds: [skillId, skillId.toUpperCase(), "00000000-0000-0000-0000-000000000000"],
      environmentVariables: { " TOKEN ": "value" },
    });

    expect(agent).toMatchObject({
      name: agent.id,
      modelProviderId: link.id,
      maxSteps: 3,
      tools: [tool("todo", "toolBlock")],
      toolPolicies: { web_fetch: "allow" },
      agentSkillRelations: [{ skillId }],
      environmentVariables: { TOKEN: "********" },
    });
  });

  test("keeps its variables secret, and a masked one unchanged", async () => {
    const agent = await addAgent(server.api, {
      environmentVariables: { A: "secret", B: "secret" },
    });
    const stored = async () =>
      (await storedRow(server.gateway, agents, agent.id)).environmentVariables;
    const before = await stored();

    await update(agent, { environmentVariables: { ...agent.environmentVariables, B: "new" } });
    const after = await stored();

    expect(JSON.stringify([agent, before])).not.toContain("secret");
    expect([after.A === before.A, after.B === before.B]).toEqual([true, false]);
    await expect(update(agent, { environmentVariables: { C: "********" } })).rejects.toThrow(
      "C again",
    );
  });

  test.for([
    [{ environmentVariables: { " ": "v" } }, 4000056],
    [{ environmentVariables: { "A=B": "v" } }, 4000056],
    [{ environmentVariables: { A: "v", " A": "v" } }, 4000056],
    [{ tools: [tool("run_shell")] }, 4000001],
    [{ tools: [tool("web_fetch"), tool("WEB_FETCH")] }, 4000001],
    [{ connectionIds: [unknownId] }, 4000001],
    [{ externalAgentKind: 1 }, 4000001],
  ])("cannot have %j", async ([fields, code]) => {
    await expect(addAgent(server.api, fields)).rejects.toMatchObject({
      code,
      title: expect.stringContaining(Object.keys(fields)[0]),
    });
  });

  test.for([
    ["name", 200, (count) => "n".repeat(count)],
    ["description", 1000, (count) => "d".repeat(count)],
    ["systemPrompt", 256 * KiB, (bytes) => "é".repeat(bytes / 2) + "e".repeat(bytes % 2)],
    ["responseSchema", 256 * KiB, (bytes) => `{${" ".repeat(bytes - 2)}}`],
    ["responseSchema", 64, (depth) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`],
    ["modelOptions", 32 * KiB, (bytes) => ({ a: "o".repeat(bytes - 8) })],
    ["maxSteps", 1000, (count) => count],
    ["toolPolicies", 500, (count) => entries(count, "off")],
    ["toolPolicies", 32 * KiB, policiesOfSize],
    ["tools", 64 * KiB, toolsOfSize],
    ["environmentVariables", 100, (count) => entries(count, "v".repeat(8 * KiB))],
    ["environmentVariables", 8 * KiB, (bytes) => entries(1, "v".repeat(bytes))],
  ])("takes %s up to %i", async ([field, limit, valueFor]) => {
    const add = (size) => addAgent(server.api, { [field]: valueFor(size) });

    await expect(add(limit + 1)).rejects.toMatchObject({
      code: 4000001,
      title: expect.stringMatching(`^${field}.*${limit >= KiB ? `${limit / KiB} KiB` : limit}`),
    });
    expect((await add(limit))[field]).toBeTruthy();
  });

  test("takes 1,000 MCP servers, and no more", async () => {
    const user = await server.gateway.addUser();
    const ids = Array.from({ length: 1001 }, () => randomUUID());
    await server.gateway.query(
      `insert into mcp_servers (id, owner_id, create_time, name, transport_type, url, headers, enabled)
       select value, ?, '', '', 'stdio', '', '{}', 1 from json_each(?)`,
      user.userId,
      JSON.stringify(ids),
    );

    await expect(addAgent(user, { mcpToolServerIds: ids })).rejects.toThrow(
      /mcpToolServerIds.*1000/,
    );
    expect(
      (await addAgent(user, { mcpToolServerIds: ids.slice(1) })).agentMcpToolServers,
    ).toHaveLength(1000);
  });
});

describe("an External agent", () => {
  test("is patched, and refuses what only a System agent has", async () => {
    const agent = await addExternal(2, { extra: '{"a":1}', environmentVariables: { A: "1" } });

    expect(await patch(agent, { displayName: "New" })).toMatchObject({
      displayName: "New",
      extra: '{"a":1}',
      environmentVariables: { A: "********" },
    });

    const cleared = await patch(agent, { extra: " ", environmentVariables: null });
    expect([cleared.extra, cleared.environmentVariables]).toEqual(["{}", {}]);

    await expect(patch(agent, { extra: "[]" })).rejects.toMatchObject({ code: 4000055 });
    for (const fields of [
      { systemPrompt: "" },
      { tools: null },
      { maxSteps: 1 },
      { description: null },
    ]) {
      await expect(patch(agent, fields)).rejects.toThrow(`${Object.keys(fields)[0]}: `);
    }
  });

  test("takes just the kinds and providers that external-options lists", async () => {
    const options = await server.api.get("/api/agents/external-options");
    const link = await addLink(server.api, { providerType: "Anthropic" });
    const post = (kind) =>
      server.api.send("POST", "/api/agents", externalBody(kind, { modelProviderId: link.id }));

    expect(options.map((it) => [it.kind, it.supportedProviderTypes.includes("Anthropic")])).toEqual(
      [
        [1, true],
        [2, false],
        [3, true],
        [4, false],
        [5, false],
      ],
    );
    expect(await codesOf(...[1, 3].map(post))).toEqual([0, 0]);
    expect(await codesOf(...[0, 2, 4, 5, 6].map(post))).toEqual(Array(5).fill(4000001));
  });
});

describe("lists", () => {
  test("the plain one has enabled agents by name, and pages have all, last changed first", async () => {
    const user = await server.gateway.addUser();
    const names = async (query) =>
      (await user.get(`/api/agents/paged?${query}`)).items.map(({ name }) => name);

    const off = await addAgent(user, { name: "off" });
    await addAgent(user, { name: "b_100%", displayName: "Reviewer" });
    await addAgent(user, { name: "a" });
    const gone = await addAgent(user);
    await user.delete(`/api/agents/${gone.id}`);
    await user.put("/api/agents/enabled", { agentId: off.id, enable: false });

    expect(await user.get("/api/agents")).toMatchObject([{ name: "a" }, { name: "b_100%" }]);
    expect(await names("pageSize=100")).toEqual(["off", "a", "b_100%"]);
    expect(await names("PAGESIZE=2&pageindex=2")).toEqual(["b_100%"]);
    expect(await names("search=%25")).toEqual(["b_100%"]);
    expect(await user.get("/api/agents/paged?search=+REVIEW&pageIndex=2")).toEqual({
      items: [],
      total: 1,
      pageIndex: 2,
      pageSize: 20,
    });
  });

  test.for([
    ["pageSize=0", 4000025],
    ["pageSize=101", 4000025],
    ["pageIndex=0", 4000001],
  ])("%s is refused", async ([query, code]) => {
    await expect(server.api.get(`/api/agents/paged?${query}`)).rejects.toMatchObject({ code });
  });
});

describe("what a chat asks about an agent", () => {
  const ask = (what, query) => server.api.get(`/api/agents/${what}?${new URLSearchParams(query)}`);

  test("capabilities follow its kind", async () => {
    const [system, pi] = [await addAgent(server.api), await addExternal(3)];

    expect(await ask("permission-capabilities", { type: 0, id: system.id })).toEqual({
      supportedPermissionModes: ["fullAccess", "alwaysAsk", "allowSameArguments"],
      supportsNoTools: true,
      reason: null,
    });
    expect(await ask("permission-capabilities", { id: pi.id })).toEqual({
      supportedPermissionModes: ["fullAccess"],
      supportsNoTools: false,
      reason: expect.stringContaining("Pi"),
    });
    expect(await ask("input-capabilities", { id: pi.id })).toEqual({
      supportsSteer: false,
      reason: expect.stringContaining("Pi"),
    });

    for (const [type, code] of [
      [1, 4040007],
      [2, 4000001],
    ]) {
      await expect(ask("input-capabilities", { type, id: system.id })).rejects.toMatchObject({
        code,
      });
    }
  });

  test("suggestions join its skills and tools with the project's, once each", async () => {
    const user = await server.gateway.addUser();
    const both = await addEquipment(server.gateway, user, "review");
    const other = await addEquipment(server.gateway, user, "audit");
    const agent = await addAgent(user, { ...both, tools: [tool("web_fetch")] });
    const project = await user.post("/api/projects", {
      name: "work",
      skillIds: [...both.skillIds, ...other.skillIds],
      tools: [tool("web_fetch"), tool("mode", "toolBlock")],
    });

    const menu = async (projectId) => {
      const query = new URLSearchParams({ agentId: agent.id, projectId });
      const { mode, suggestions } = await user.get(`/api/agents/suggestions?${query}`);

      return `${mode}: ${suggestions.map(({ kind, text }) => kind + text).join(" ")}`;
    };

    expect(await menu("")).toBe("system: skill/review tool/web_fetch");
    expect(await menu(project.id)).toBe(
      "system: skill/audit tool/mode_get tool/mode_set skill/review tool/web_fetch",
    );
    await expect(menu("11111111-1111-1111-1111-000000000001")).rejects.toMatchObject({
      code: 4040007,
    });
  });

  test.for([
    [1, "claudeCode"],
    [3, "unsupported"],
  ])("kind %i has no suggestions, in mode %s", async ([kind, mode]) => {
    const { id: agentId } = await addExternal(kind, { tools: [tool("web_fetch")] });

    expect(await ask("suggestions", { agentId })).toEqual({ mode, suggestions: [] });
  });
});

test("of two agents of one name at once, one is refused", async () => {
  const body = agentBody((await addLink(server.api)).id);
  const post = () => server.api.send("POST", "/api/agents", body);

  expect((await codesOf(post(), post())).sort()).toEqual([0, 4000001]);
});

test("another user's agents, links, skills and servers behave as missing ones", async () => {
  const [owner, user] = [await server.gateway.addUser(), await server.gateway.addUser()];
  const { skillIds, mcpToolServerIds } = await addEquipment(server.gateway, owner);
  const foreign = await addAgent(owner);
  const own = await addAgent(user, { name: foreign.name });
  const { id, modelProviderId } = foreign;

  expect(
    await codesOf(
      user.send("GET", `/api/agents/${id}`),
      user.send("PUT", `/api/agents/${id}`, agentUpdate(own)),
      user.send("PUT", "/api/agents/enabled", { agentId: id, enable: false }),
      user.send("DELETE", `/api/agents/${id}`),
      user.send("GET", `/api/agents/permission-capabilities?id=${id}`),
      user.send("GET", `/api/agents/input-capabilities?id=${id}`),
      user.send("GET", `/api/agents/suggestions?agentId=${id}`),
    ),
  ).toEqual([...Array(6).fill(4040007), 4040006]);

  for (const [fields, codeOnUpdate] of [
    [{ modelProviderId }, 4040007],
    [{ summaryModelProviderId: modelProviderId }, 4040007],
    [{ skillIds }, 4000001],
    [{ mcpToolServerIds }, 4000001],
  ]) {
    await expect(addAgent(user, fields)).rejects.toMatchObject({ code: 4000001 });
    await expect(update(own, fields, user)).rejects.toMatchObject({ code: codeOnUpdate });
  }

  expect((await user.get("/api/agents/paged")).items).toEqual([own]);
  expect((await owner.get("/api/agents/paged")).items).toEqual([foreign]);
});
