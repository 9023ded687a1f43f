import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import { beforeAll, expect, test } from "vitest";
import { mayRun, mayRunValues } from "../../src/agents/sharing.ts";
import { agents } from "../../src/agents/tables.ts";
import { users } from "../../src/auth/tables.ts";
import { administratorId } from "../../src/platform/caller.ts";
import type { Caller } from "../support/api.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, addEquipment, agentUpdate, externalBody, tool } from "./fixtures.ts";

const server = useGateway();
let user: Caller;

beforeAll(async () => {
  user = await server.gateway.addUser();
});

async function changeUser({ userId }, fields) {
  const database = server.gateway.database();
  await database.update(users).set(fields).where(eq(users.id, userId));
}

async function addAdministrator() {
  const administrator = await server.gateway.addUser();
  await changeUser(administrator, { isAdmin: true });

  return administrator;
}

async function offered(api, name) {
  return (await api.get("/api/agents")).filter((it) => it.name === name).map(({ id }) => id);
}

test("every user can choose a shared agent, and sees none of its settings", async () => {
  const agent = await addAgent(server.api, {
    isShared: true,
    description: "Answers questions",
    systemPrompt: "secret prompt",
    modelOptions: { user: "secret option" },
    maxSteps: 7,
    tools: [{ kind: "tool", definition: { name: "web_fetch" } }],
    toolPolicies: { secret_tool: "off" },
    environmentVariables: { secret_name: "value" },
    responseSchema: '{"title":"secret"}',
  });
  const seen = (await user.get("/api/agents")).find(({ id }) => id === agent.id);

  expect(seen).toMatchObject({
    name: agent.name,
    description: "Answers questions",
    isShared: true,
    resultFormat: "json",
    modelProviderId: null,
    maxSteps: null,
    tools: [],
  });
  expect(JSON.stringify(seen)).not.toContain("secret");
  expect(await user.get(`/api/agents/input-capabilities?id=${agent.id}`)).toEqual({
    supportsSteer: true,
    reason: null,
  });
  expect(await server.api.get("/api/agents")).toContainEqual(
    expect.objectContaining({ id: agent.id, systemPrompt: "secret prompt" }),
  );
});

test("the list is narrowed by name, id, owner and length, and never widened", async () => {
  const user = await server.gateway.addUser();
  const shared = await addAgent(server.api, { name: "narrow-a", isShared: true });
  const hidden = await addAgent(server.api, { name: "narrow-b" });
  await addAgent(user, { name: "own", displayName: "Narrow C" });
  const names = async (query) => (await user.get(`/api/agents?${query}`)).map(({ name }) => name);

  expect(await names("search=NARROW")).toEqual(["narrow-a", "own"]);
  expect(await names("search=narrow&limit=1")).toEqual(["narrow-a"]);
  expect(await names("search=narrow&owner=others")).toEqual(["narrow-a"]);
  expect(await names("limit=1")).toHaveLength(1);
  expect(await names(`id=${shared.id}`)).toEqual(["narrow-a"]);
  expect(await names(`id=${hidden.id}`)).toEqual([]);
});

test("nobody else can read or change a shared agent, not even an administrator", async () => {
  const agent = await addAgent(server.api, { isShared: true });
  const path = `/api/agents/${agent.id}`;

  for (const other of [user, await addAdministrator()]) {
    const answers = [
      await other.send("GET", path),
      await other.send("PUT", path, agentUpdate(agent, { isShared: true })),
      await other.send("PUT", "/api/agents/enabled", { agentId: agent.id, enable: false }),
      await other.send("DELETE", path),
    ];

    expect(answers.map(({ body }) => body.code)).toEqual(Array(4).fill(4040007));
    expect((await other.get("/api/agents/paged")).total).toBe(0);
  }
  expect(await server.api.get(path)).toEqual(agent);
});

test("only an administrator can share, and only a System agent", async () => {
  const own = await addAgent(user, { isShared: false });

  await expect(addAgent(user, { isShared: true })).rejects.toMatchObject({ code: 4030004 });
  await expect(
    user.put(`/api/agents/${own.id}`, agentUpdate(own, { isShared: true })),
  ).rejects.toMatchObject({ code: 4030004 });
  await expect(
    server.api.post("/api/agents", externalBody(1, { isShared: true })),
  ).rejects.toMatchObject({ errors: { isShared: ["is only for System agents"] } });
});

test("an agent is offered only while it is shared and enabled", async () => {
  const agent = await addAgent(server.api);
  const update = (fields) => server.api.put(`/api/agents/${agent.id}`, agentUpdate(agent, fields));
  const enable = (enable) => server.api.put("/api/agents/enabled", { agentId: agent.id, enable });

  for (const [change, isOffered] of [
    [() => update({}), false],
    [() => update({ isShared: true }), true],
    [() => update({}), true],
    [() => enable(false), false],
    [() => enable(true), true],
    [() => update({ isShared: false }), false],
  ]) {
    await change();
    const { status } = await user.send("GET", `/api/agents/permission-capabilities?id=${agent.id}`);

    expect(await offered(user, agent.name)).toEqual(isOffered ? [agent.id] : []);
    expect(status).toBe(isOffered ? 200 : 404);
  }
});

test("the caller's own agent wins a clash of names, while it is enabled", async () => {
  const shared = await addAgent(server.api, { isShared: true });
  const own = await addAgent(user, { name: shared.name });

  expect(await offered(user, shared.name)).toEqual([own.id]);
  expect(await offered(server.api, shared.name)).toEqual([shared.id]);

  await user.put("/api/agents/enabled", { agentId: own.id, enable: false });
  expect(await offered(user, shared.name)).toEqual([shared.id]);
});

test("of two administrators who share one name at once, one is refused", async () => {
  const name = randomUUID();
  const results = await Promise.allSettled(
    [server.api, await addAdministrator()].map((api) => addAgent(api, { name, isShared: true })),
  );

  expect(results.flatMap(({ reason }) => reason?.title ?? [])).toEqual([
    expect.stringContaining("another administrator shares one"),
  ]);
  expect(await offered(user, name)).toHaveLength(1);
});

test.for([
  ["no longer an administrator", { isAdmin: false }],
  ["disabled", { isDisabled: true }],
])("an agent whose owner is %s is not offered, and its name is free", async ([, change]) => {
  const owner = await addAdministrator();
  const { name } = await addAgent(owner, { isShared: true });
  expect(await offered(user, name)).toHaveLength(1);

  await changeUser(owner, change);
  expect(await offered(user, name)).toEqual([]);

  const successor = await addAgent(server.api, { name, isShared: true });
  expect(await offered(user, name)).toEqual([successor.id]);
});

test("an embedded user may run only the shared agents that their token names", async () => {
  const named = await addAgent(server.api, { isShared: true });
  const unshared = await addAgent(server.api);
  const own = await addAgent(user);
  await addAgent(server.api, { isShared: true });

  const database = server.gateway.database();
  const query = database.select({ id: agents.id }).from(agents).where(mayRun);
  const runnable = (agentIds) => query.all(mayRunValues({ userId: user.userId, agentIds }));

  expect(await runnable([named.id, unshared.id, own.id])).toEqual([{ id: named.id }]);
  expect(await runnable([])).toEqual([]);
});

test("its owner's menu leaves out the project's tools and skills, which it does not get", async () => {
  const owner = server.api;
  const equipment = {
    ...(await addEquipment(server.gateway, { userId: administratorId })),
    tools: [tool("web_fetch")],
  };
  const project = await owner.post("/api/projects", { name: "equipped", ...equipment });

  async function menuOf(isShared) {
    const { id } = await addAgent(owner, { isShared });
    const path = `/api/agents/suggestions?agentId=${id}&projectId=${project.id}`;

    return (await owner.get(path)).suggestions;
  }

  expect(await menuOf(false)).toHaveLength(2);
  expect(await menuOf(true)).toEqual([]);
});
