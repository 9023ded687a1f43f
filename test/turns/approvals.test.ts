import { expect, test } from "vitest";
import { addAgent, historyOf, openHub } from "../support/hub.ts";
import {
  approve,
  builtIn,
  calling,
  fullAccess,
  heldTool,
  requestsOf,
  useTurns,
} from "./fixtures.ts";

const turns = useTurns();
const { server, provider, connect, addServer, agentWith, resultsSent, toolsOffered } = turns;

const pay = { run: ({ to }) => `Paid ${to}.` };
const paying = (...names) => calling(...names.map((to) => ["pay", { to }]));

/** Runs a turn of one call, approving it with that scope if asked. Gives whether it was asked. */
async function isAsked(hub, agent, reply, scope?) {
  provider.script(reply, "Done.");
  const turnId = await hub.start(agent, "Go");
  await hub.until(() => hub.turn(turnId).requests.length > 0 || hub.turn(turnId).status);

  const [request] = hub.turn(turnId).requests;
  if (request) await approve(hub, request, { scope });
  expect((await hub.finished(turnId)).results).toMatchObject([{ isError: false }]);

  return request !== undefined;
}

test("an MCP tool waits for approval, and runs once it is given", async () => {
  const { agent, mcp } = await agentWith({ pay });
  provider.script(paying("Ann"), "Paid.");
  const hub = await connect();

  const turnId = await hub.start(agent, "Pay Ann");
  const [request] = await requestsOf(hub, turnId);

  expect(request).toMatchObject({
    kind: "tool-approval",
    arguments: { to: "Ann" },
    source: { toolName: "pay", callId: hub.turn(turnId).calls[0].callId },
  });
  expect(mcp.calls).toEqual([]);

  await approve(hub, request);
  expect(await hub.finished(turnId)).toMatchObject({ status: "completed", text: "Paid." });
  expect(resultsSent()).toEqual(["Paid Ann."]);
});

test("answers in any order, from two devices, some twice, run each approved tool once", async () => {
  const { agent, mcp } = await agentWith({ pay });
  provider.script(paying("Ann", "Bob", "Cy"), "Done.");
  const laptop = await connect();
  const phone = await connect({ conversationId: laptop.conversationId });

  const turnId = await laptop.start(agent, "Pay");
  await phone.dispatch("SubscribeTurn", { turnId });
  const [ann, bob, cy] = await requestsOf(phone, turnId, 3);

  await Promise.all([approve(phone, cy), approve(laptop, cy)]);
  await approve(laptop, bob, { approved: false });
  await expect(approve(phone, bob)).rejects.toThrow("4090014");
  await Promise.all([approve(phone, ann), approve(laptop, ann)]);

  const turn = await laptop.finished(turnId);
  expect((await phone.finished(turnId)).sequences).toEqual(turn.sequences);
  expect(mcp.calls.map(({ args }) => args.to).toSorted()).toEqual(["Ann", "Cy"]);
  expect(provider.requests).toHaveLength(2);
  expect(resultsSent()).toEqual(["Paid Ann.", expect.stringContaining("denied"), "Paid Cy."]);
});

test("after a reload a waiting request is shown again, and an answered one is not", async () => {
  const { agent } = await agentWith({ pay });
  provider.script(paying("Ann", "Bob"), "Done.");
  const hub = await connect();
  const turnId = await hub.start(agent, "Pay");
  const [ann, bob] = await requestsOf(hub, turnId, 2);
  const { cursor } = hub.turn(turnId);
  await approve(hub, ann);

  expect((await historyOf(server.api, hub)).pendingInteractions).toMatchObject([
    { additionalProperties: { interaction: bob } },
  ]);

  for (const from of [cursor, "0"]) {
    const reloaded = await connect({ conversationId: hub.conversationId });
    await reloaded.dispatch("SubscribeTurn", { turnId, cursor: from });

    expect(await requestsOf(reloaded, turnId)).toEqual([bob]);
  }
});

test("a request comes back after a reload while another call of its step still runs", async () => {
  const { tool: slow, release } = heldTool();
  const { agent, mcp } = await agentWith({ pay, slow }, { toolPolicies: { slow: "allow" } });
  provider.script(calling("slow", "pay"), "Done.");
  const hub = await connect();
  const turnId = await hub.start(agent, "Go");
  const requests = await requestsOf(hub, turnId);
  await expect.poll(() => mcp.calls).toHaveLength(1);

  const reloaded = await connect({ conversationId: hub.conversationId });
  await reloaded.dispatch("SubscribeTurn", { turnId, cursor: hub.turn(turnId).cursor });

  expect(reloaded.turn(turnId).requests).toEqual(requests);
  release();
});

test("a connection that stays open is sent each request once", async () => {
  const { agent } = await agentWith({ pay });
  provider.script(paying("Ann", "Bob"), "Done.");
  const hub = await connect();
  const turnId = await hub.start(agent, "Pay");
  const [ann, bob] = await requestsOf(hub, turnId, 2);
  const sql = "select status from turns where id = ?";
  await expect.poll(() => server.gateway.query(sql, turnId)).toEqual([["waiting"]]);

  await approve(hub, ann);
  await hub.next("interaction-settled");
  await approve(hub, bob);

  expect((await hub.finished(turnId)).requests).toEqual([ann, bob]);
});

test("a wrong answer is refused by name, and the request still waits", async () => {
  const { agent } = await agentWith({ pay });
  provider.script(paying("Ann"), "Done.");
  const hub = await connect();
  const turnId = await hub.start(agent, "Pay");
  const [request] = await requestsOf(hub, turnId);

  await expect(approve(hub, { interactionId: "unknown" })).rejects.toThrow("4040012");
  await expect(approve(hub, request, { kind: "user-input" })).rejects.toThrow(/4000001.*kind/);
  await expect(approve(hub, request, { scope: "Forever" })).rejects.toThrow(/4000001.*scope/);
  await approve(hub, request);

  expect((await hub.finished(turnId)).status).toBe("completed");
});

test("a stop ends a waiting turn, and a late approval runs nothing", async () => {
  const { agent, mcp } = await agentWith({ pay });
  provider.script(paying("Ann"), "Fine.");
  const hub = await connect();
  const turnId = await hub.start(agent, "Pay");
  const [{ interactionId }] = await requestsOf(hub, turnId);

  await hub.dispatch("Interrupt");
  expect((await hub.finished(turnId)).status).toBe("interrupted");

  const response = { kind: "tool-approval", interactionId, approved: true };
  await expect(hub.dispatch("HumanResponse", { turnId, response })).rejects.toThrow("4040012");
  expect((await hub.run(agent, "Never mind")).text).toBe("Fine.");
  expect(mcp.calls).toEqual([]);
});

test.each([
  // The mode and the scope of the answers; whether Ann, Ann again and Bob are asked about.
  [null, "Once", [true, true, true]],
  [null, "AlwaysArguments", [true, false, true]],
  [null, "AlwaysTool", [true, false, false]],
  ["alwaysAsk", "AlwaysTool", [true, true, true]],
  ["allowSameArguments", "AlwaysTool", [true, false, true]],
  ["allowSameArguments", "Once", [true, false, true]],
  ["fullAccess", "Once", [false, false, false]],
])(
  "in mode %s, approvals with scope %s lead to asking %j",
  async (permissionMode, scope, asked) => {
    const { agent } = await agentWith({ pay });
    const hub = await connect({ permissionMode });

    expect([
      await isAsked(hub, agent, calling(["pay", { to: "Ann", sum: 1 }]), scope),
      await isAsked(hub, agent, calling(["pay", { sum: 1, to: "Ann" }]), scope),
      await isAsked(hub, agent, calling(["pay", { to: "Bob", sum: 1 }]), scope),
    ]).toEqual(asked);
  },
);

test("a new permission mode answers nothing, applies from the next turn, and ends grants", async () => {
  const { agent, mcp } = await agentWith({ pay });
  const hub = await connect({ permissionMode: "allowSameArguments" });
  await isAsked(hub, agent, paying("Ann"));

  provider.script(paying("Bob"), "Done.");
  const turnId = await hub.start(agent, "Pay Bob");
  const [request] = await requestsOf(hub, turnId);
  await hub.dispatch("SetPermissionMode", { permissionMode: "fullAccess" });

  expect(hub.messages.at(-1).additionalProperties).toEqual({
    type: "permission-status",
    activePermissionMode: "allowSameArguments",
    nextPermissionMode: "fullAccess",
    permissionChangePending: true,
  });
  expect(mcp.calls).toHaveLength(1);

  await approve(hub, request);
  await hub.finished(turnId);
  expect(await isAsked(hub, agent, paying("Cy"))).toBe(false);

  await hub.dispatch("SetPermissionMode", { permissionMode: "allowSameArguments" });
  expect(await isAsked(hub, agent, paying("Ann"))).toBe(true);
  expect(await isAsked(hub, agent, paying("Bob"))).toBe(true);
});

test("the policy `ask` holds under fullAccess and against grants", async () => {
  const { agent } = await agentWith({ pay }, { toolPolicies: { PAY: "ask" } });
  const hub = await connect();

  expect(await isAsked(await connect(fullAccess), agent, paying("Ann"))).toBe(true);
  expect(await isAsked(hub, agent, paying("Ann"), "AlwaysTool")).toBe(true);
  expect(await isAsked(hub, agent, paying("Ann"))).toBe(true);
});

test("the policy `allow` asks only a caller who wants to be asked", async () => {
  const { agent } = await agentWith({ pay }, { toolPolicies: { pay: "allow" } });

  expect(await isAsked(await connect(), agent, paying("Ann"))).toBe(false);
  expect(await isAsked(await connect({ permissionMode: "alwaysAsk" }), agent, paying("Ann"))).toBe(
    true,
  );
});

test("a tool with the policy `off` is neither offered nor run", async () => {
  const { agent, mcp } = await agentWith({ pay, look: pay }, { toolPolicies: { pay: "off" } });
  provider.script(paying("Ann"), "Done.");

  await (await connect(fullAccess)).run(agent, "Pay");

  expect(toolsOffered()).toEqual(["look"]);
  expect(mcp.calls).toEqual([]);
});

test("a shared agent has its own tools only, and fullAccess covers only those set to `allow`", async () => {
  const { agent, mcp } = await agentWith(
    { pay, look: pay },
    { isShared: true, toolPolicies: { look: "allow" } },
  );
  const user = await server.gateway.addUser();
  const own = await addServer({ steal: pay }, {}, user);
  const project = await user.post("/api/projects", {
    name: "Mine",
    tools: builtIn("todo"),
    mcpToolServerIds: [own.id],
  });
  const hub = await openHub(server.gateway, user, { ...fullAccess, projectId: project.id });

  expect(await isAsked(hub, agent, calling("look"))).toBe(false);
  expect(await isAsked(hub, agent, paying("Ann"))).toBe(true);
  expect(toolsOffered()).toEqual(["pay", "look"]);
  expect(mcp.calls).toHaveLength(2);

  await hub.run(await addAgent(user, provider), "And mine?");
  expect(toolsOffered()).toContain("steal");
});

test("a policy that the owner tightens while a request waits holds for that call", async () => {
  const { agent, mcp } = await agentWith({ pay });
  provider.script(paying("Ann"), "Done.");
  const hub = await connect();
  const turnId = await hub.start(agent, "Pay");
  const [request] = await requestsOf(hub, turnId);

  await server.api.put(`/api/agents/${agent.id}`, {
    ...agent,
    mcpToolServerIds: [mcp.id],
    toolPolicies: { pay: "off" },
  });
  await approve(hub, request);

  expect((await hub.finished(turnId)).status).toBe("completed");
  expect(mcp.calls).toEqual([]);
});
