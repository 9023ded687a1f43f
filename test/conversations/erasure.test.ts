import { randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { notFound, textsOf, useConversations } from "./fixtures.ts";

const { server, provider, setUp } = useConversations();

async function isOnDisk(text) {
  const entries = await readdir(server.gateway.dataFolder, {
    recursive: true,
    withFileTypes: true,
  });

  // A file may be removed between the listing and the reading.
  const contents = entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFile(join(parentPath, name)).catch(() => ""));

  return (await Promise.all(contents)).some((content) => content.includes(text));
}

const rowsOf = ({ userId }) =>
  server.gateway.query(
    "select id from conversations where owner_id = ? union all select id from turns where owner_id = ?",
    userId,
    userId,
  );

const lastSentTo = ({ hub }) => hub.messages.at(-1).additionalProperties;
const interrupted = { type: "agw-turn-finished", status: "interrupted" };

describe("clearing", () => {
  test("drops the messages, for the model too, and keeps the title and the usage", async () => {
    const { user, agent, converse } = await setUp();
    const { hub, path } = await converse(["Title", "More"]);

    await user.delete(`${path}/clear-records`);

    expect(await user.get(path)).toMatchObject({
      ...{ title: "Title", messageCount: 0, executionCount: 0, latestStatus: null },
      usage: { totalTokenCount: 30 },
    });
    expect((await user.raw("GET", `${path}/export`)).body.messages).toEqual([]);

    await hub.run(agent, "Anew");
    expect(provider.requests.at(-1).messages).toMatchObject([{ text: "Anew" }]);
    expect(textsOf((await user.get(`${path}/messages`)).items)).toEqual(["Anew", "You said: Anew"]);
  });

  test("is refused while a turn is open", async () => {
    const { user, converse, startAsking } = await setUp();
    const conversation = await converse();
    await startAsking(conversation);

    await expect(user.delete(`${conversation.path}/clear-records`)).rejects.toMatchObject({
      code: 4090019,
    });
    expect((await user.get(`${conversation.path}/messages`)).items).toHaveLength(2);
  });
});

describe.each([
  ["a conversation", ({ path }) => path],
  ["all conversations of a project", ({ list }) => list],
  ["a project", ({ project }) => `/api/projects/${project.id}`],
])("deleting %s", (_, pathOf) => {
  test("stops the turn and the model, and leaves no message on the disk", async () => {
    const context = await setUp();
    const { user, list, converse, startSlowly } = context;
    const [secret, kept] = [randomUUID(), randomUUID()];
    const elsewhere = await converse(["Title", kept], { projectId: undefined });
    const conversation = await converse(["Title", secret]);
    const { request } = await startSlowly(conversation);
    expect(await isOnDisk(secret)).toBe(true);

    await user.delete(pathOf({ ...context, ...conversation }));

    await expect(user.get(conversation.path)).rejects.toMatchObject(notFound);
    expect((await user.get(list)).total).toBe(0);

    await request.closed;
    await expect.poll(() => lastSentTo(conversation)).toMatchObject(interrupted);

    await expect.poll(() => rowsOf(user)).toHaveLength(3);
    expect(await isOnDisk(secret)).toBe(false);
    expect(textsOf((await user.get(`${elsewhere.path}/messages`)).items)).toContain(kept);
  });

  test("tells a device that its waiting turn is over", async () => {
    const context = await setUp();
    const conversation = await context.converse();
    await context.startAsking(conversation);

    await context.user.delete(pathOf({ ...context, ...conversation }));

    await expect.poll(() => lastSentTo(conversation)).toMatchObject(interrupted);
  });
});

test("the id of an erased conversation begins a new one, with nothing of the old", async () => {
  const { user, converse } = await setUp();
  const { id, path } = await converse(["Old"]);
  await user.delete(path);
  await expect.poll(() => rowsOf(user)).toEqual([]);

  await converse(["New"], { conversationId: id });

  expect(provider.requests.at(-1).messages).toMatchObject([{ text: "New" }]);
  expect(await user.get(path)).toMatchObject({ title: "New", usage: { totalTokenCount: 15 } });
});

test("turns that race a project's deletion leave nothing behind", async () => {
  const { user, agent, project, converse } = await setUp();
  const conversations = await Promise.all(Array.from({ length: 6 }, () => converse()));
  const start = ({ hub }) => hub.start(agent, "Go");

  await Promise.allSettled([
    ...conversations.slice(0, 3).map(start),
    user.delete(`/api/projects/${project.id}`),
    ...conversations.slice(3).map(start),
  ]);

  await expect.poll(() => rowsOf(user)).toEqual([]);
});

test("retentionDays erases what was idle for longer, but no running turn and no other project", async () => {
  const { user, project, list, converse, startSlowly } = await setUp();
  const secret = randomUUID();
  const [old, recent] = [await converse(["Old", secret]), await converse(["Recent"])];
  const elsewhere = await converse(["Elsewhere"], { projectId: undefined });
  const running = await converse();
  const { tap } = await startSlowly(running);

  const age = ({ id }, days) =>
    server.gateway.query(
      "update conversations set update_time = ? where id = ?",
      new Date(Date.now() - days * 86_400_000).toISOString(),
      id,
    );
  for (const conversation of [old, elsewhere, running]) await age(conversation, 30.01);
  await age(recent, 29.99);

  await user.put(`/api/projects/${project.id}`, { name: project.name, retentionDays: 30 });

  await expect.poll(() => isOnDisk(secret)).toBe(false);
  expect((await user.get(list)).items).toMatchObject([{ title: "Recent" }, { title: "Go" }]);
  expect((await user.get(elsewhere.path)).messageCount).toBe(2);
  tap.end();
});

test("more conversations than one round takes are all erased", async () => {
  const { user, project, list } = await setUp();

  await server.gateway.query(
    `insert into conversations
      (owner_id, id, project_id, title, folded_title, create_time, update_time, turn_count, message_count)
      select ?, value, ?, '', '', '', '', 0, 0 from json_each(?)`,
    user.userId,
    project.id,
    JSON.stringify(Array.from({ length: 101 }, () => randomUUID())),
  );
  await user.delete(list);

  await expect.poll(() => rowsOf(user)).toEqual([]);
});
