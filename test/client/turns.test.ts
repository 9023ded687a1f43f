import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  ApiError,
  encodeInput,
  RequestError,
  textOf,
  withMessage,
} from "../../src/client/index.ts";
import { adminPassword } from "../support/gateway.ts";
import { collect, firstOf, ofType, textIn } from "./events.ts";
import { open, useClients } from "./fixtures.ts";

const { server, provider, setUp, scriptTap } = useClients();

describe("a turn", () => {
  test("yields typed events up to its finish, and then disconnects", async () => {
    const { run, proxy } = await setUp();
    provider.script(
      {
        reasoning: "Hmm.",
        text: "Looking. ",
        calls: [{ name: "todos_add", arguments: { items: [{ title: "Greet" }] } }],
      },
      "Hello 🌍",
    );

    const turn = run();
    const events = await collect(turn);

    expect(events.at(0).type).toBe("start");
    expect(events.at(-1)).toMatchObject({ type: "finish", status: "completed" });
    expect(ofType(events, "reasoning")).toMatchObject([{ text: "Hmm." }]);
    expect(ofType(events, "tool-call")).toMatchObject([{ toolName: "todos_add" }]);
    expect(ofType(events, "tool-result")).toMatchObject([{ isError: false }]);
    expect(ofType(events, "todos")).toMatchObject([{ items: [{ title: "Greet" }] }]);
    expect(ofType(events, "other")).toEqual([]);
    expect(await turn.result()).toMatchObject({
      status: "completed",
      text: "Hello 🌍",
      usage: { inputTokenCount: 20, outputTokenCount: 10 },
    });
    await expect.poll(proxy.openSockets).toBe(0);
  });

  test("carries files, and refuses too large a one without connecting", async () => {
    const { run, proxy } = await setUp();
    const png = Buffer.concat([Buffer.from("\x89PNG", "latin1"), Buffer.alloc(20_000, 0xfe)]);

    const huge = run({ input: { files: [new File([Buffer.alloc(13 << 20)], "huge.txt")] } });
    await expect(huge.result()).rejects.toMatchObject({ code: 4130101 });
    expect(proxy.upgrades).toBe(0);

    await run({ input: { text: "See", files: [new File([png], "a.png")] } }).result();
    expect(provider.requests[0].messages).toMatchObject([
      { text: "See", files: [{ base64: png.toString("base64") }] },
    ]);
  });

  test("takes a message of 16 MiB as far as the hub, and no larger one", async () => {
    const encode = (length) => encodeInput("x".repeat(length - '""'.length), "1");

    expect((await encode(16 << 20)).contents).toHaveLength(1);
    await expect(encode((16 << 20) + 1)).rejects.toThrow("at most 16 MiB");
  });

  test("that fails ends with a finish, and its result is the error", async () => {
    const { run } = await setUp();
    provider.script({ status: 400, message: "No such model" });

    const turn = run();

    expect((await collect(turn)).slice(-2)).toMatchObject([
      { type: "error", code: 5020101 },
      { type: "finish", status: "failed" },
    ]);
    await expect(turn.result()).rejects.toMatchObject({
      code: 5020101,
      message: expect.stringContaining("No such model"),
    });
  });

  test("that is refused throws the code, and is not tried again", async () => {
    const { run, proxy } = await setUp();

    const error = await collect(run({ agentId: randomUUID() })).catch((thrown) => thrown);

    expect(error).toBeInstanceOf(ApiError);
    expect(error.status).toBe(404);
    expect(proxy.upgrades).toBe(1);
  });

  test("says that the key is wrong, though a WebSocket cannot", async () => {
    const { run } = await setUp({ key: "agw_wrong" });

    await expect(run().result()).rejects.toMatchObject({ code: 4010003 });
  });

  test("gives up soon on an address where nothing has ever answered", async () => {
    const { run, proxy } = await setUp();
    proxy.isDown = true;

    await expect(run().result()).rejects.toBeInstanceOf(RequestError);
  });

  test("runs on the login cookie", async () => {
    const { run, client } = await setUp({ key: undefined });
    await client.post("/api/auth/login", { body: { password: adminPassword } });

    expect((await run().result()).text).toBe("You said: Hi");
  });

  test("can be interrupted before it has started", async () => {
    const { run } = await setUp();
    scriptTap("Once");

    const turn = run();
    await turn.interrupt();

    expect((await turn.result()).status).toBe("interrupted");
  });

  test("takes steering input, and gives back what came too late", async () => {
    const { run } = await setUp();
    const tap = scriptTap("One.", { text: "Two.", end: "stall" });
    const turn = run();

    await firstOf(turn, "text");
    const early = await turn.steer("In French");
    tap.end();
    await firstOf(turn, "steer-delivered");
    const late = await turn.steer("In German");
    await turn.interrupt();
    const events = await collect(turn);

    expect(ofType(events, "steer-delivered")).toMatchObject([{ steerId: early }]);
    expect(ofType(events, "steer-returned")).toMatchObject([{ steerId: late, text: "In German" }]);
  });

  test("goes on after its loop is left, and can be followed from its cursor", async () => {
    const { run, client, proxy } = await setUp();
    const tap = scriptTap("Before ");
    const turn = run();

    for await (const { type } of turn) if (type === "text") break;
    await expect.poll(proxy.openSockets).toBe(0);
    await expect(turn.result()).rejects.toMatchObject({ name: "AbortError" });
    tap.send("after");
    tap.end();

    const { id: turnId, conversationId, cursor } = turn;
    expect(textIn(await collect(client.follow({ conversationId, turnId, cursor })))).toBe("after");
  });

  test("that is over ends at once for whoever follows it from its last event", async () => {
    const { run, client } = await setUp();
    const turn = run();
    await collect(turn);

    const { id: turnId, conversationId, cursor } = turn;
    const events = await collect(client.follow({ conversationId, turnId, cursor }));

    expect(textIn(events)).toBe("");
    expect(events.at(-1)).toMatchObject({ type: "finish", status: "completed" });
  });

  test("throws the reason of its signal", async () => {
    const { run } = await setUp();
    const controller = new AbortController();
    scriptTap("Once");

    const events = collect(run({ signal: controller.signal }), ({ type }) => {
      if (type === "text") controller.abort(new Error("Gone"));
    });

    await expect(events).rejects.toThrow("Gone");
  });
});

describe("a conversation", () => {
  test("runs its turns over one connection, until it is closed", async () => {
    const { client, agentId, proxy } = await setUp();
    const conversation = open(client);

    await conversation.run({ agentId, input: "One" }).result();
    await collect(conversation.run({ agentId, input: "Two" }));
    await conversation.run({ agentId, input: "Three" }).result();
    conversation.close();

    expect(provider.requests[2].messages).toHaveLength(5);
    expect(proxy.upgrades).toBe(1);
    await expect.poll(proxy.openSockets).toBe(0);
  });

  test("keeps the modes that were set before its first turn", async () => {
    const { client, agentId, proxy } = await setUp();
    const conversation = open(client);
    provider.script({ calls: [{ name: "mode_get" }, { name: "todos_get_all" }] }, "Done");

    await conversation.setMode(agentId, "plan");
    await conversation.setPermissionMode("fullAccess");
    proxy.cut();
    const events = await collect(conversation.run({ agentId, input: "Hi" }));

    expect(ofType(events, "permission-mode").at(-1).active).toBe("fullAccess");
    expect(ofType(events, "tool-result")[0].content).toContain("plan");
  });

  test("does not take over the permissions of a turn that it has followed", async () => {
    const { client, run, agentId } = await setUp();
    const tap = scriptTap("One", "Two");
    const other = run({ permissionMode: "fullAccess" });
    await firstOf(other, "text");

    const { conversationId } = other;
    const conversation = open(client, { conversationId, permissionMode: "alwaysAsk" });
    await collect(
      conversation.follow({ turnId: other.id }),
      ({ type }) => type === "start" && tap.end(),
    );
    const events = await collect(conversation.run({ agentId, input: "Hi" }));

    expect(ofType(events, "permission-mode")).toMatchObject([{ active: "alwaysAsk" }]);
  });

  test("is picked up from its history by another device, with no gap and no repeat", async () => {
    const { client, run } = await setUp();
    const { id: projectId } = await server.api.post("/api/projects", { name: randomUUID() });
    const tap = scriptTap("Half ");
    const turn = run({ projectId });
    await firstOf(turn, "text");

    const { conversationId } = turn;
    const resumed = await client.resume({ projectId, conversationId });
    onTestFinished(resumed.conversation.close);
    tap.send("and half");
    tap.end();
    const events = await collect(resumed.turn);

    const transcript = events
      .map(({ message }) => message)
      .reduce(withMessage, resumed.history.items);
    expect(transcript.map(textOf).filter(Boolean)).toEqual(["Hi", "Half and half"]);

    const later = await client.resume({ projectId, conversationId });
    expect(later.turn).toBeUndefined();
    expect(later.history.items.map(textOf).filter(Boolean)).toEqual(["Hi", "Half and half"]);
  });

  test("refuses a second turn while one runs, and the first goes on", async () => {
    const { client, agentId } = await setUp();
    const conversation = open(client);
    const tap = scriptTap("One");
    const first = conversation.run({ agentId, input: "Hi" });
    await firstOf(first, "text");

    await expect(conversation.run({ agentId, input: "Hi" }).result()).rejects.toMatchObject({
      code: 4090021,
    });
    tap.end();

    expect((await first.result()).text).toBe("One");
  });
});
