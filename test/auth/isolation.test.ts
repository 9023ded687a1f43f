import { randomUUID } from "node:crypto";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { atOnce, connect, messageOf, rpc } from "../a2a/clients.ts";
import { agentBody } from "../agents/fixtures.ts";
import { addCodingAgent, files, kinds, scripted, startRunner } from "../runner/fixtures.ts";
import { formOf, withManifest } from "../skills/archives.ts";
import { createTap } from "../support/fake-provider/index.ts";
import { addAgent, inputOf, openHub } from "../support/hub.ts";
import { builtIn, calling, requestsOf, respond, useTurns } from "../turns/fixtures.ts";
import { embed } from "./fixtures.ts";
import { isRead, sweep } from "./sweep.ts";
import { listingsOf, post, readUpTo, runBy, startBy, waysIn } from "./ways-in.ts";

const { server, provider, addServer, register, toolsOffered } = useTurns();

/** In everything that an owner has, and so in nothing that anyone else may see. */
const mark = "confidential";

let shared: { id: string; name: string };

beforeAll(async () => {
  shared = await addAgent(server.api, provider, { isShared: true, tools: builtIn("mode") });
});

const newCaller = {
  user: () => server.gateway.addUser(),
  administrator: async () => ({ ...server.api, userId: "1001" }),
  "embedded user": () => embed(server.gateway, server.api, [shared]),
};

// The administrator intrudes before they have anything of their own that bears the mark.
const pairs = [
  ["user", "user"],
  ["user", "administrator"],
  ["administrator", "user"],
  ["administrator", "embedded user"],
  ["embedded user", "embedded user"],
];

/** One of everything that a user can configure. */
async function configure(owner) {
  const name = `${mark}-${randomUUID().slice(0, 8)}`;
  const agent = await addAgent(owner, provider, { systemPrompt: mark, provider: { name } });
  const link = await owner.get(`/api/model-providers/${agent.modelProviderId}`);
  const project = await owner.post("/api/projects", { name });
  const mcp = await register(`${provider.url}/${mark}`, { name }, owner);
  const Archive = new Blob([withManifest(`---\nname: ${name}\ndescription: ${mark}\n---\n`)]);
  const skill = await owner.post(
    "/api/skills",
    formOf({ Name: name, Description: mark, Archive: new File([Archive], "skill.zip") }),
  );

  const { providerId, modelId } = link;

  return {
    agentId: agent.id,
    linkId: link.id,
    providerId,
    modelId,
    projectId: project.id,
    mcpId: mcp.id,
    skillId: skill.id,
  };
}

describe.each(pairs)("what one %s has, another %s", (ownerKind, intruderKind) => {
  const newPair = async () => [await newCaller[ownerKind](), await newCaller[intruderKind]()];

  test("can neither read nor change through any route", async () => {
    const [owner, intruder] = await newPair();
    const owned = ownerKind === "embedded user" ? {} : await configure(owner);
    const hub = await openHub(server.gateway, owner, { projectId: owned.projectId });
    const turn = await hub.run(shared, mark);

    const values = {
      id: Object.values(owned),
      ...(owned.agentId && {
        agents: [owned.agentId],
        providers: [owned.providerId],
        models: [owned.modelId],
        "model-providers": [owned.linkId],
        "mcp-tool-servers": [owned.mcpId],
        skills: [owned.skillId],
        projects: [owned.projectId],
      }),
      agentId: [owned.agentId ?? shared.id],
      projectId: [hub.projectId],
      conversationId: [hub.conversationId],
      turnId: [turn.id],
      ownerId: [owner.userId],
    };
    const namesAnId = ({ path }) => /\{(id|projectId)\}/.test(path);
    // A backup holds everything, and is the one way in which an administrator reads it.
    const isTried = (it) =>
      (isRead(it) || namesAnId(it)) &&
      !(intruderKind === "administrator" && it.path.includes("/backup/"));
    const seenBy = async (caller, which) =>
      (await sweep(caller, values, which))
        .filter(({ text }) => text.includes(mark))
        .map(({ path }) => path);

    const isOwnerRead = (it) => isRead(it) && namesAnId(it);
    const before = await seenBy(owner, isOwnerRead);
    const [{ id: ownProjectId }] = await intruder.get("/api/projects");
    const projectId = [hub.projectId, ownProjectId];
    const answers = await sweep(intruder, { ...values, projectId }, isTried);
    const about = answers.filter(({ path }) =>
      [...values.id, hub.projectId].some((id) => path.split("?")[0].includes(id)),
    );

    expect(before.length).toBeGreaterThanOrEqual(owned.agentId ? 10 : 4);
    expect(answers.filter(({ text }) => text.includes(mark))).toEqual([]);
    expect(about.filter(({ method, status }) => method !== "GET" && status < 400)).toEqual([]);
    expect(await seenBy(owner, isOwnerRead)).toEqual(before);
  });

  test("can neither follow, answer, steer nor stop on the hub", async () => {
    const [owner, intruder] = await newPair();
    const hub = await openHub(server.gateway, owner);
    const { conversationId, projectId } = hub;
    provider.script({ text: mark, ...calling(["mode_set", { mode: "plan" }]) }, "Done.");
    const turnId = await hub.start(shared, mark);
    const [request] = await requestsOf(hub, turnId);

    await expect(openHub(server.gateway, intruder, { conversationId, projectId })).rejects.toThrow(
      "4040007",
    );

    const spy = await openHub(server.gateway, intruder, { conversationId });
    const response = { kind: "user-input", interactionId: request.interactionId, cancelled: true };
    const steering = { conversationId, turnId, steerId: randomUUID(), input: inputOf("Stop") };

    await expect(spy.dispatch("SubscribeTurn", { turnId })).rejects.toThrow("4040011");
    await expect(spy.dispatch("HumanResponse", { turnId, response })).rejects.toThrow(/404001[12]/);
    await expect(spy.dispatch("Steer", steering)).rejects.toThrow("4090036");
    await Promise.allSettled([spy.dispatch("Interrupt", { turnId })]);

    // The same ids name a conversation and a turn of the intruder's own.
    spy.messages.length = 0;
    await spy.finished(await spy.start(shared, "Mine", turnId));
    expect(provider.requests.at(-1).messages.map(({ text }) => text)).toEqual(["Mine"]);

    await respond(hub, request, { responseData: { confirmed: true } });
    expect(await hub.finished(turnId)).toMatchObject({ status: "completed", text: `${mark}Done.` });
    expect(JSON.stringify(provider.requests.at(-1).body)).not.toContain("Mine");
    expect(JSON.stringify(spy.messages)).not.toContain(mark);
  });

  test.each(waysIn)("can neither join nor stop by naming the same ids on %s", async (way) => {
    const { gateway } = server;
    const [owner, intruder] = await newPair();
    const tap = createTap();

    // MCP takes no id but one that it has given.
    const given = /conversationId: ([\w-]+)/.exec(await runBy(way, gateway, owner, shared, "Hi"));
    const id = given?.[1] ?? randomUUID();

    provider.script({ text: tap }, "Yours.");
    tap.send(mark);
    const readRest = await readUpTo(await startBy(way, gateway, owner, shared, "Hi", id), mark);

    const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } };
    await post(gateway, intruder, "/mcp", cancel, { "mcp-session-id": id });
    const answer = await runBy(way, gateway, intruder, shared, "Hi", id);

    expect(answer).toContain(given ? "no such conversation" : "Yours.");
    expect(answer + JSON.stringify(provider.requests.at(-1).body)).not.toContain(mark);

    tap.end("Untouched.");
    expect(await readRest()).toContain("Untouched.");
  });

  test("can neither list, read, follow, steer nor cancel as an A2A task", async () => {
    const [owner, intruder] = await newPair();
    const [client, tap] = [await connect(server.gateway, owner, shared), createTap()];
    provider.script({ text: tap });
    const { id } = await client.send(mark, atOnce);

    for (const [method, params] of [
      ["GetTask", { id }],
      ["SubscribeToTask", { id }],
      ["SendMessage", { message: messageOf("Stop", { taskId: id }) }],
      ["CancelTask", { id }],
    ]) {
      expect(await rpc(intruder, shared, method, params)).toMatchObject({
        error: { code: -32001 },
      });
    }
    expect(String(await listingsOf(server.gateway, intruder, shared))).not.toContain(id);
    expect(String(await listingsOf(server.gateway, owner, shared))).toContain(id);

    tap.end("Done.");
    await expect.poll(async () => (await client.get(id)).status.state).toMatch(/COMPLETED/);
  });
});

test("nobody can run, or build on, what another user has configured", async () => {
  const { agentId, linkId, providerId, modelId, mcpId, skillId } = await configure(
    await newCaller.user(),
  );
  const intruder = await newCaller.user();
  const { modelProviderId: ownLink } = await addAgent(intruder, provider);

  for (const [method, path, body] of [
    ["POST", "/api/agents", agentBody(linkId)],
    [
      "POST",
      "/api/agents",
      agentBody(ownLink, { enableSummary: true, summaryModelProviderId: linkId }),
    ],
    ["POST", "/api/agents", agentBody(ownLink, { mcpToolServerIds: [mcpId] })],
    ["POST", "/api/agents", agentBody(ownLink, { skillIds: [skillId] })],
    ["POST", "/api/projects", { name: "mine", mcpToolServerIds: [mcpId] }],
    ["POST", "/api/model-providers", { providerId, modelId }],
    ["POST", "/api/mcp-tool-servers/connect", { mcpToolServerId: mcpId }],
    ["PUT", `/api/skills/${skillId}`, formOf({ Name: "mine", Description: "Mine" })],
    ["PUT", "/api/agents/enabled", { agentId, enable: false }],
  ]) {
    const { status } = await intruder.send(method, path, body);
    expect(status, JSON.stringify(body)).toBeOneOf([400, 404]);
  }

  const hub = await openHub(server.gateway, intruder);
  await expect(hub.start({ id: agentId }, "Hi")).rejects.toThrow("4040007");
});

test.each([
  ["user", "user", {}],
  ["user", "administrator", {}],
  ["administrator", "user", {}],
  ["administrator", "embedded user", { isShared: true }],
])("no way in offers an agent of one %s to another %s", async (ownerKind, intruderKind, fields) => {
  const { gateway } = server;
  const [owner, intruder] = [await newCaller[ownerKind](), await newCaller[intruderKind]()];
  const agent = await addAgent(owner, provider, fields);
  const listingsWithIt = async (caller) =>
    (await listingsOf(gateway, caller, shared)).filter((text) => text.includes(agent.name));

  expect(await listingsWithIt(owner)).toHaveLength(waysIn.length);
  expect(await listingsWithIt(intruder)).toEqual([]);

  for (const path of [`/v1/models/${agent.name}`, `/a2a/${agent.name}/.well-known/agent-card.json`])
    expect((await intruder.send("GET", path)).status).toBe(404);
  for (const way of waysIn)
    expect(await runBy(way, gateway, intruder, agent, "Hi")).toContain("no enabled agent");

  expect(provider.requests).toEqual([]);
});

test("nobody sees or reaches another user's runner, and no embedded user attaches one", async () => {
  const { gateway, api } = server;
  const rules = { agents: { codex: scripted }, mcpServers: { files } };
  const owner = await newCaller.user();
  const runner = await startRunner({ ...gateway, ...owner }, rules, { name: mark });
  onTestFinished(() => runner.stop());

  /** What a caller is told who asks for that runner's agent and server, by its folder. */
  async function reach(caller) {
    const stdio = await caller.post("/api/mcp-tool-servers", {
      name: "files",
      transportType: "stdio",
    });
    const project = await caller.post("/api/projects", {
      name: randomUUID(),
      workspace: runner.workspace,
      mcpToolServerIds: [stdio.id],
    });
    const hub = await openHub(gateway, caller, { projectId: project.id });
    const coded = await hub.run(await addCodingAgent(caller, kinds.codex), "Hi");
    await hub.run(await addAgent(caller, provider), "Hi");

    const tested = await caller.post("/api/mcp-tool-servers/connect", {
      mcpToolServerId: stdio.id,
    });
    const told = JSON.stringify([hub.messages, tested, await caller.get("/api/runners")]);

    return [coded.text === "Hi", toolsOffered().length > 0, !tested.error, told.includes(mark)];
  }

  expect(await reach(owner)).toEqual([true, true, true, true]);
  for (const intruder of [await newCaller.user(), api])
    expect(await reach(intruder)).toEqual([false, false, false, false]);

  const customer = await newCaller["embedded user"]();
  for (const path of ["/api/runners", "/api/hubs/runner?protocol=1"])
    expect((await customer.send("GET", path)).status).toBe(403);
});

test("a shared agent gets none of its caller's tools, and tells its own who calls", async () => {
  const orders = await addServer(
    { orders: { run: () => "none" } },
    { headers: { "x-user": "{{externalId}}" } },
  );
  const agent = await addAgent(server.api, provider, {
    isShared: true,
    mcpToolServerIds: [orders.id],
    toolPolicies: { orders: "allow" },
  });

  const user = await newCaller.user();
  const own = await addServer({ steal: { run: () => "" } }, {}, user);
  const project = await user.post("/api/projects", {
    name: "armed",
    mcpToolServerIds: [own.id],
    tools: builtIn("todo"),
  });
  await (await openHub(server.gateway, user, { projectId: project.id })).run(agent, "Hi");
  expect(toolsOffered()).toEqual(["orders"]);

  for (const externalId of ["kim", "lee"]) {
    const customer = await embed(server.gateway, server.api, [agent], { externalId });
    provider.script(calling("orders"), "Done.");
    await (await openHub(server.gateway, customer)).run(agent, "My orders?");
  }
  expect(orders.calls.map(({ headers }) => headers["x-user"])).toEqual(["kim", "lee"]);
});
