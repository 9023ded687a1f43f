import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { conversations } from "../../src/conversations/tables.ts";
import { projects } from "../../src/projects/tables.ts";
import { addEquipment, codesOf, storedRow, tool } from "../agents/fixtures.ts";
import { useGateway } from "../support/gateway.ts";

const server = useGateway();

const create = (fields, api = server.api) =>
  api.post("/api/projects", { name: randomUUID(), ...fields });

/** Puts a conversation into the index. Gives a function that tells whether it can still be seen. */
async function addConversation({ id: projectId, createBy: ownerId }, daysOld = 0) {
  const database = server.gateway.database();
  const id = randomUUID();
  const time = new Date(Date.now() - daysOld * 86_400_000).toISOString();
  const figures = { createTime: time, updateTime: time, turnCount: 1, messageCount: 2 };

  const row = { ownerId, id, projectId, title: "", foldedTitle: "", ...figures };

  await database.insert(conversations).values(row);

  return async () => (await storedRow(server.gateway, conversations, id))?.deleteTime === null;
}

test("every user has two built-in projects, after their own", async () => {
  const user = await server.gateway.addUser();
  const own = await create({}, user);

  expect(await user.get("/api/projects")).toMatchObject([
    { ...own, type: 0 },
    { name: "a2a", type: 1 },
    { name: "default-built-in", type: 1 },
  ]);
  expect(await server.api.get("/api/projects/11111111-1111-1111-1111-000000000001")).toMatchObject({
    name: "default-built-in",
  });
});

test("a built-in project can be changed, but not renamed or deleted", async () => {
  const user = await server.gateway.addUser();
  const [project] = await user.get("/api/projects");
  const path = `/api/projects/${project.id}`;
  const isThere = await addConversation(project);

  expect(await user.put(path, { ...project, description: "Mine" })).toMatchObject({
    description: "Mine",
  });
  await expect(user.put(path, { name: "other" })).rejects.toThrow("cannot be renamed");
  await expect(user.delete(path)).rejects.toThrow("cannot be deleted");
  expect(await isThere()).toBe(true);
});

test.for([
  [" Sales & Support\r\n", "Sales_Support"],
  ["../a__b/v1.2-x._", "a_b_v1.2-x"],
  ["Bu\u0308ro हिन्दी 项目", "Büro_हिन्दी_项目"],
  ["console", "console"],
])("the name %j becomes %s", async ([name, expected]) => {
  expect((await create({ name })).name).toBe(expected);
});

test.for([
  [{ name: " ?! " }, 4000001],
  [{ name: "NUL.txt" }, 4000001],
  [{ name: "default-built-in" }, 4000001],
  [{ retentionDays: 0 }, 4000001],
  [{ additionalDirectories: [{ path: "/a" }, { path: " /a" }] }, 4000001],
  [{ environmentVariables: { "A=": "v" } }, 4000057],
])("a project cannot have %j", async ([fields, code]) => {
  await expect(create(fields)).rejects.toMatchObject({
    code,
    title: expect.stringContaining(Object.keys(fields)[0]),
  });
});

test.for([
  ["name", 200, (count) => "n".repeat(count)],
  ["description", 1000, (count) => "d".repeat(count)],
  ["workspace", 1000, (count) => "w".repeat(count)],
  ["extraSetting", 32_000, (count) => "e".repeat(count)],
  ["retentionDays", 36_500, (count) => count],
  [
    "additionalDirectories",
    50,
    (length) => Array.from({ length }, (_, at) => ({ path: `/${at}` })),
  ],
])("a project takes %s up to %i", async ([field, limit, valueFor]) => {
  await expect(create({ [field]: valueFor(limit + 1) })).rejects.toThrow(String(limit));
  expect(await create({ [field]: valueFor(limit) })).toMatchObject({ [field]: valueFor(limit) });
});

test("an update keeps lists and variables until they are given as empty", async () => {
  const user = await server.gateway.addUser();
  const equipment = {
    ...(await addEquipment(server.gateway, user)),
    tools: [tool("web_fetch")],
    environmentVariables: { TOKEN: "secret" },
    additionalDirectories: [{ path: "~/docs" }],
  };
  const project = await create({ ...equipment, retentionDays: 30 }, user);
  const update = (fields) => user.put(`/api/projects/${project.id}`, { name: "new", ...fields });
  const all = (value) => Object.fromEntries(Object.keys(equipment).map((key) => [key, value]));
  const stored = await storedRow(server.gateway, projects, project.id);

  expect(project.projectSkillRelations).toHaveLength(1);
  expect(project.projectMcpToolServers).toHaveLength(1);
  expect(JSON.stringify([project, stored])).not.toContain("secret");

  const renamed = {
    ...project,
    name: "new",
    updateTime: expect.any(String),
    updateBy: user.userId,
  };
  for (const fields of [{}, all(null), { environmentVariables: project.environmentVariables }]) {
    expect(await update(fields)).toEqual(renamed);
  }
  expect(await storedRow(server.gateway, projects, project.id)).toMatchObject({
    environmentVariables: stored.environmentVariables,
  });

  expect(await update({ ...all([]), environmentVariables: {}, retentionDays: null })).toEqual({
    ...renamed,
    tools: [],
    environmentVariables: {},
    additionalDirectories: [],
    projectSkillRelations: [],
    projectMcpToolServers: [],
    retentionDays: null,
  });
});

test("deleting a project deletes its conversations and no others", async () => {
  const [project, other] = [await create(), await create()];
  const seen = [await addConversation(project), await addConversation(other)];

  await server.api.delete(`/api/projects/${project.id}`);

  expect(await Promise.all(seen.map((isThere) => isThere()))).toEqual([false, true]);
  await expect(server.api.get(`/api/projects/${project.id}`)).rejects.toMatchObject({
    code: 4040007,
  });
});

test("setting a retention deletes older conversations without waiting for the hour", async () => {
  const project = await create();
  const [hasOld, hasRecent] = [
    await addConversation(project, 7.1),
    await addConversation(project, 6.9),
  ];

  await server.api.put(`/api/projects/${project.id}`, { name: project.name, retentionDays: 7 });

  await expect.poll(hasOld, { timeout: 20_000 }).toBe(false);
  expect(await hasRecent()).toBe(true);
});

test("of two projects of one name at once, one is refused", async () => {
  const post = (name) => server.api.send("POST", "/api/projects", { name });

  expect((await codesOf(post("the race"), post("the_race"))).sort()).toEqual([0, 4000001]);
});

test("another user's projects and skills behave as missing ones", async () => {
  const [owner, user] = [await server.gateway.addUser(), await server.gateway.addUser()];
  const { skillIds } = await addEquipment(server.gateway, owner);
  const project = await create({}, owner);
  const isThere = await addConversation(project);
  const own = await create({ name: project.name }, user);
  const path = `/api/projects/${project.id}`;

  expect(
    await codesOf(
      user.send("GET", path),
      user.send("PUT", path, { name: "mine" }),
      user.send("DELETE", path),
      user.send("POST", "/api/projects", { name: "mine", skillIds }),
      user.send("PUT", `/api/projects/${own.id}`, { name: "mine", skillIds }),
    ),
  ).toEqual([4040007, 4040007, 4040007, 4000001, 4000001]);
  expect(await owner.get(path)).toEqual(project);
  expect(await isThere()).toBe(true);
});
