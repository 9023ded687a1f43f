import { readFile } from "node:fs/promises";
import { beforeAll, expect, test } from "vitest";
import type { Caller } from "../support/api.ts";
import { dataContent, textContent } from "../turns/fixtures.ts";
import { notFound, textsOf, useConversations } from "./fixtures.ts";

const { server, provider, setUp } = useConversations();

let administrator: Caller;

beforeAll(async () => {
  administrator = await server.gateway.signIn();
});

const pathOf = (user, { id }) =>
  `/api/backup/conversation?ownerId=${user.userId}&conversationId=${id}`;

async function backUp(user, conversation) {
  const headers = { authorization: `Bearer ${server.api.key}` };

  return (await fetch(server.gateway.url + pathOf(user, conversation), { headers })).text();
}

async function restore(user, conversation, body, caller = administrator) {
  const { requestToken } = await caller.get("/api/auth/antiforgery");
  const headers = { "content-type": "application/x-ndjson", "x-csrf-token": requestToken };

  return (await caller.raw("PUT", pathOf(user, conversation), { body, headers })).body;
}

test("an API key cannot replace a conversation, not even the administrator's", async () => {
  const { user, converse } = await setUp();
  const conversation = await converse(["One"]);
  const backup = await backUp(user, conversation);

  expect(await restore(user, conversation, backup, server.api)).toMatchObject({ code: 4030002 });
});

test("a restored conversation reads as it did, goes on, and is not charged again", async () => {
  const { user, agent, converse } = await setUp();
  const input = [textContent("Grüße 😀"), dataContent("a.pdf", `%PDF-${"x".repeat(1e6)}`)];
  const conversation = await converse([input, "Two"]);
  const read = async () => (await user.raw("GET", `${conversation.path}/export`)).body;

  const [before, backup] = [await read(), await backUp(user, conversation)];
  await user.delete(`${conversation.path}/clear-records`);

  const asWindowsSavesIt = `\uFEFF${backup.replaceAll("\n", "\r\n")}`;
  expect(await restore(user, conversation, asWindowsSavesIt)).toMatchObject({ code: 0 });
  expect(await read()).toEqual(before);

  await conversation.hub.run(agent, "Three");
  expect(provider.requests.at(-1).messages).toHaveLength(5);
  expect((await user.get("/api/usage")).sum.calls).toBe(3);
});

test("a backup that is damaged, foreign or from a later release changes nothing", async () => {
  const { user, agent, converse } = await setUp();
  const conversation = await converse(["One"]);
  const backup = await backUp(user, conversation);
  const lines = backup.trimEnd().split("\n");
  await conversation.hub.run(agent, "Two");
  const before = await backUp(user, conversation);

  for (const [body, cause] of [
    [lines.slice(0, -1).join("\n"), "cut short"],
    [backup.slice(0, 500), "cut short"],
    [lines.toSpliced(2, 1).join("\n"), "changed"],
    [backup.replace("You said", 'You "said'), "changed"],
    [backup.replace("You said", "You wrote"), "changed"],
    ["<html>", "not a whole backup"],
    [backup.replace('"version":1', '"version":99'), "format 99"],
    [await backUp(user, await converse(["Other"])), "another conversation"],
  ]) {
    expect(await restore(user, conversation, body)).toMatchObject({
      code: 4000001,
      title: expect.stringContaining(cause),
    });
  }

  expect(await backUp(user, conversation)).toBe(before);
});

test("a running turn refuses a restore, and one that ran at the backup is restored as stopped", async () => {
  const { user, converse, startSlowly } = await setUp();
  const conversation = await converse();
  const { turnId, tap } = await startSlowly(conversation);
  const backup = await backUp(user, conversation);

  expect(await restore(user, conversation, backup)).toMatchObject({ code: 4090021 });
  tap.end(", then.");
  await conversation.hub.finished(turnId);
  await restore(user, conversation, backup);

  const { items, turns } = await user.get(`${conversation.path}/messages`);
  expect(textsOf(items)).toEqual(["Go", "Well"]);
  expect(turns).toMatchObject([{ status: "interrupted" }]);
  expect(provider.requests).toHaveLength(1);
  expect((await user.get("/api/usage")).sum.calls).toBe(1);
});

test("a turn that waited at the backup can be answered after the restore", async () => {
  const { user, converse, startAsking } = await setUp();
  const conversation = await converse();
  const { turnId, answer } = await startAsking(conversation);
  await expect
    .poll(() => server.gateway.query("select status from turns where id = ?", turnId))
    .toEqual([["waiting"]]);

  const backup = await backUp(user, conversation);
  await conversation.hub.dispatch("Interrupt");
  await conversation.hub.finished(turnId);
  await restore(user, conversation, backup);

  const { hub } = await converse([], { conversationId: conversation.id });
  await hub.dispatch("SubscribeTurn", { turnId, cursor: "0" });
  await answer(hub);

  expect(await hub.finished(turnId)).toMatchObject({ status: "completed", text: "Done." });
});

test("a backup in format 1 opens whole, and its conversation goes on", async () => {
  const { user, agent, converse } = await setUp();
  const backup = await readFile(new URL("format-1.jsonl", import.meta.url), "utf8");
  const { conversationId } = JSON.parse(backup.split("\n")[0]);
  const conversation = await converse(["Replaced"], { conversationId });

  await restore(user, conversation, backup);
  await conversation.hub.run(agent, "And now?");

  expect((await user.get(`${conversation.path}/messages`)).items).toHaveLength(6);
  expect(provider.requests.at(-1).messages.map(({ text }) => text)).toEqual([
    expect.stringMatching(/Read this.*A file/s),
    "",
    expect.stringContaining("Tea"),
    "Done.",
    "And now?",
  ]);
});

test("an administrator lists every user's conversations in pages, and nobody else may", async () => {
  const { user, project, converse } = await setUp();
  const deleted = await converse(["Deleted"]);
  await user.delete(deleted.path);
  await server.gateway.query(
    `with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < 1200)
     insert into conversations
       (owner_id, id, project_id, title, folded_title, create_time, update_time, turn_count, message_count)
     select ?, printf('00000000-0000-7000-8000-%012d', n), ?, '', '', '', '', 0, 0 from numbers`,
    user.userId,
    project.id,
  );

  const first = await server.api.get("/api/backup/conversations");
  const second = await server.api.get(`/api/backup/conversations?after=${first.next}`);
  const own = [...first.items, ...second.items].filter(({ ownerId }) => ownerId === user.userId);

  expect(second.next).toBeNull();
  expect(own).toHaveLength(1200);
  expect(new Set(own.map(({ conversationId }) => conversationId)).size).toBe(1200);
  expect(await restore(user, deleted, "{}")).toMatchObject(notFound);

  for (const path of ["/api/backup/conversations", pathOf(user, deleted)]) {
    await expect(user.get(path)).rejects.toMatchObject({ code: 4030004 });
  }
});
