import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { summarize } from "../support/hub.ts";
import { calling, dataContent, textContent } from "../turns/fixtures.ts";
import { notFound, textsOf, useConversations } from "./fixtures.ts";

const { server, provider, setUp } = useConversations();

describe("the list", () => {
  test("shows the last active first, in pages, and only that project's", async () => {
    const { user, agent, list, converse } = await setUp();
    const first = await converse(["  First\r\n  question "]);
    const second = await converse(["😀".repeat(100)]);
    await converse(["Elsewhere"], { projectId: undefined });
    await converse();
    await first.hub.run(agent, "Again");

    expect(await user.get(list)).toMatchObject({
      total: 2,
      items: [
        { title: "First question", executionCount: 2, messageCount: 4, latestStatus: 2 },
        { title: "😀".repeat(80), conversationId: second.id },
      ],
    });

    for (const query of ["pageSize=1&pageIndex=2", `contextId=${second.id.toUpperCase()}`]) {
      expect((await user.get(`${list}?${query}`)).items).toMatchObject([{ contextId: second.id }]);
    }
    expect((await user.get(`/api/projects/${randomUUID()}/conversations`)).total).toBe(0);
  });

  test("is searched by title in any letter case, with no wildcards", async () => {
    const { user, list, converse } = await setUp();
    const long = "a title that is longer than the fifty bytes of a LIKE pattern";
    for (const title of ["Große ÄPFEL", "100% sure", long]) await converse([title]);

    const search = async (text) =>
      (await user.get(`${list}?search=${encodeURIComponent(text)}`)).items.map(
        ({ title }) => title,
      );

    expect(await search(" GROSSE äpfel ".normalize("NFD"))).toEqual(["Große ÄPFEL"]);
    expect(await search("%")).toEqual(["100% sure"]);
    expect(await search("_")).toEqual([]);
    expect(await search(long)).toEqual([long]);
  });

  test("a new title is trimmed, found, moved to the top and kept by later turns", async () => {
    const { user, agent, list, converse } = await setUp();
    const { hub, path } = await converse(["Old"]);
    await converse(["Other"]);

    await user.put(`${path}/title`, { title: "  Élan " });
    expect((await user.get(list)).items).toMatchObject([{ title: "Élan" }, { title: "Other" }]);

    await hub.run(agent, "More");
    expect((await user.get(`${list}?search=élan`)).total).toBe(1);
    expect((await user.get(`${list}?search=old`)).total).toBe(0);
    await expect(user.put(`${path}/title`, { title: " " })).rejects.toMatchObject({
      code: 4000001,
    });
  });

  test("a title may have 200 characters, and no more", async () => {
    const { user, converse } = await setUp();
    const { path } = await converse(["Old"]);
    const rename = (length) => user.put(`${path}/title`, { title: "t".repeat(length) });

    await rename(200);
    await expect(rename(201)).rejects.toThrow(/title: .*200/);
    expect((await user.get(path)).title).toHaveLength(200);
  });

  test("activity names open, failed and interrupted turns, and leaves out the idle", async () => {
    const { user, project, converse, startSlowly, startAsking } = await setUp();
    await converse(["Idle"]);
    provider.script({ status: 401, message: "No." });
    const failed = await converse(["Fail"]);

    const [stopped, running, waiting] = [await converse(), await converse(), await converse()];
    const { turnId } = await startSlowly(stopped);
    await stopped.hub.dispatch("Interrupt");
    await stopped.hub.finished(turnId);
    const { tap } = await startSlowly(running);
    await startAsking(waiting);

    const { items } = await user.get(`/api/projects/conversation-activity?projectId=${project.id}`);
    expect(Object.fromEntries(items.map((item) => [item.conversationId, item.status]))).toEqual({
      [failed.id]: "failed",
      [stopped.id]: "interrupted",
      [running.id]: "running",
      [waiting.id]: "running",
    });
    expect(await user.get(failed.path)).toMatchObject({
      latestStatus: 3,
      errorMessage: failed.turns[0].error,
    });
    tap.end();
  });
});

describe("the history", () => {
  test("gives every message once, oldest first, in both directions at any page size", async () => {
    const { user, converse } = await setUp();
    provider.script("One.", calling("missing"), "Two.", "Three.");
    const { path, turns } = await converse(["1", "2", "3"]);

    const { items: all } = await user.get(`${path}/messages`);
    expect(all.map(({ role }) => role).join(" ")).toBe(
      "user assistant user assistant tool assistant user assistant",
    );
    expect(all.at(-1).additionalProperties.turnId).toBe(turns[2].id);

    for (const direction of ["newer", "older"]) {
      for (const pageSize of [1, 3, 4, 8]) {
        const pages = [];

        for (let cursor = ""; cursor !== null; cursor = pages.at(-1).nextCursor) {
          pages.push(await user.get(`${path}/messages?${query({ direction, pageSize, cursor })}`));
        }

        if (direction === "older") pages.reverse();
        expect(pages.flatMap(({ items }) => items)).toEqual(all);
        expect(pages).toHaveLength(Math.ceil(all.length / pageSize));
      }
    }

    await expect(user.get(`${path}/messages?cursor=abc`)).rejects.toMatchObject({ code: 4000001 });
  });

  test("a page brings the input and the result of its turns, from outside it too", async () => {
    const { user, converse } = await setUp({ enableSummary: true });
    provider.script("Long answer.", "In short.");
    const { path } = await converse(["Question"]);

    const { items, turns } = await user.get(`${path}/messages?cursor=1&pageSize=1`);

    expect(textsOf(items)).toEqual(["Long answer."]);
    expect(turns).toMatchObject([{ status: "completed", hasProcessMessages: true }]);
    expect(textsOf([turns[0].input, ...turns[0].results])).toEqual(["Question", "In short."]);
  });

  test("with `turnInputs=false`, an input is only among the items", async () => {
    const { user, converse } = await setUp();
    const { path } = await converse(["Question"]);

    const { items, turns } = await user.get(`${path}/messages?turnInputs=false`);

    expect(textsOf(items)[0]).toBe("Question");
    expect(turns).toMatchObject([{ status: "completed", input: null }]);
  });

  test("a second device loads it in mid-turn and follows on with no gap or repeat", async () => {
    const { user, agent, converse, startSlowly } = await setUp();
    const laptop = await converse(["Hi"]);
    const { turnId, tap } = await startSlowly(laptop);

    const page = await user.get(`${laptop.path}/messages?direction=older&pageSize=1`);
    expect(await user.get(laptop.path)).toMatchObject({
      usage: { totalTokenCount: 15, unsettledTurnIds: [turnId] },
      resumeState: { targetId: agent.id, agentMode: "execute" },
    });
    tap.end(", then.");

    const { hub: phone } = await converse([], { conversationId: laptop.id });
    await phone.dispatch("SubscribeTurn", page.activeTurn);
    await phone.finished(turnId);

    expect(summarize([...page.items, ...phone.messages]).text).toBe("Well, then.");
    expect((await user.get(laptop.path)).usage).toMatchObject({
      totalTokenCount: 30,
      unsettledTurnIds: [],
    });
  });

  test("holds the requests that wait for an answer, until they have one", async () => {
    const { user, converse, startAsking } = await setUp();
    const conversation = await converse();
    const { turnId, request, answer } = await startAsking(conversation);
    const read = () => user.get(`${conversation.path}/messages`);

    expect(summarize((await read()).pendingInteractions).requests).toEqual([request]);

    await answer(conversation.hub);
    await conversation.hub.finished(turnId);
    expect(await read()).toMatchObject({ activeTurn: null, pendingInteractions: [] });
  });

  test("turns are listed newest first, and each has its messages", async () => {
    const { user, converse } = await setUp();
    provider.script("One.", calling("missing"), "Two.", { status: 401, message: "No." });
    const { id: conversationId, turns } = await converse(["1", " 2\n b ", "3"]);
    const read = (what, values) =>
      user.get(`/api/projects/conversation-${what}?${query({ conversationId, ...values })}`);

    const page = await read("turns", { limit: 2 });
    expect(page.items).toMatchObject([
      { turnId: turns[2].id, status: "failed", errorCode: "5020101", firstSequence: 7 },
      { inputSummary: "2 b", stepCount: 2, firstSequence: 3, lastSequence: 6 },
    ]);

    const before = { beforeSequence: page.nextBeforeSequence, beforeTurnId: page.nextBeforeTurnId };
    expect(await read("turns", before)).toMatchObject({
      items: [{ turnId: turns[0].id }],
      hasMore: false,
    });
    await expect(read("turns", { beforeSequence: 3 })).rejects.toMatchObject({ code: 4000001 });

    const { items } = await read("turn-messages", { turnId: turns[1].id });
    expect(items.map(({ sequence }) => sequence)).toEqual([3, 4, 5, 6]);
    expect(items.map(({ stepIndex }) => stepIndex)).toEqual([null, 0, 0, 1]);
    await expect(read("turn-messages", { turnId: randomUUID() })).rejects.toMatchObject(notFound);
  });

  test("a turn's messages that fill several pages are sent as they are read, and whole", async () => {
    const { user, converse } = await setUp();
    const image = Buffer.concat([Buffer.from("\x89PNG", "latin1"), Buffer.alloc(6_400_000)]);
    const file = dataContent("big.png", image, "image/png");
    const { id: conversationId, turns } = await converse([[file]]);

    const values = query({ conversationId, turnId: turns[0].id });
    const { headers, body } = await user.raw(
      "GET",
      `/api/projects/conversation-turn-messages?${values}`,
      { headers: { "accept-encoding": "identity" } },
    );

    expect(headers.get("content-length")).toBeNull();
    expect(body.data.items.map(({ sequence }) => sequence)).toEqual([1, 2]);
    expect(body.data.items[0].message.contents[0].uri === file.uri).toBe(true);
  });
});

describe("an export", () => {
  test("as JSON is whole, although large attachments end a page early", async () => {
    const { user, converse } = await setUp();
    const image = Buffer.concat([Buffer.from("\x89PNG", "latin1"), Buffer.alloc(3_300_000)]);
    const file = dataContent("big.png", image, "image/png");
    const { id, path } = await converse([[file], [file]]);

    const page = await user.get(`${path}/messages`);
    expect([page.items.length, page.hasMore]).toEqual([2, true]);

    const { headers, body } = await user.raw("GET", `${path}/export`);
    expect(headers.get("content-disposition")).toContain(`conversation-${id}.json`);
    expect(body.conversation).toEqual(await user.get(path));
    expect(body.messages.map(({ contents }) => contents[0].uri === file.uri)).toEqual([
      ...[true, false, true, false],
    ]);
  });

  test("as Markdown shows who said and did what", async () => {
    const { user, converse } = await setUp({ name: "helper" });
    provider.script({ ...calling(["missing", { a: 1 }]), reasoning: "Hm." }, "**Done**.");
    const { path } = await converse([[textContent("Read *this*"), dataContent("a.txt", "Text")]]);

    const { body } = await user.raw("GET", `${path}/export?format=Markdown`);

    expect(body.replaceAll(/ · \S+Z/g, "")).toMatchInlineSnapshot(`
      "# Read \\*this\\*

      ## User

      > Read *this*

      Attachment: a.txt

      ## helper

      Reasoning:

      > Hm.

      Calls missing:

      \`\`\`json
      {"a":1}
      \`\`\`

      ## Tool

      Failed:

      \`\`\`
      There is no tool named "missing".
      \`\`\`

      ## helper

      > **Done**.
      "
    `);
  });
});

test("another user, or another project, finds nothing and changes nothing", async () => {
  const { user, list, converse } = await setUp();
  const { id, path, turns } = await converse(["Private"]);
  const other = await server.gateway.addUser();
  const [{ id: otherProject }] = await user.get("/api/projects").then((all) => all.toReversed());

  const requests = (base) => [
    ...["", "/messages", "/export"].map((end) => ["GET", base + end]),
    ["PUT", `${base}/title`, { title: "Mine" }],
    ["DELETE", `${base}/clear-records`],
    ["DELETE", base],
  ];
  const byId = ["turns", "turn-messages"].map((what) => [
    "GET",
    `/api/projects/conversation-${what}?conversationId=${id}&turnId=${turns[0].id}`,
  ]);

  for (const request of [...requests(path), ...byId, ["DELETE", list]]) {
    expect((await other.send(...request)).body).toMatchObject(notFound);
  }
  for (const request of requests(`/api/projects/${otherProject}/conversations/${id}`)) {
    expect((await user.send(...request)).body).toMatchObject(notFound);
  }

  expect((await other.get(list)).total).toBe(0);
  expect((await user.get(list)).items).toMatchObject([{ title: "Private", messageCount: 2 }]);
});

function query(values) {
  return new URLSearchParams(values);
}
