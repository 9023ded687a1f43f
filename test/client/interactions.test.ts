import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { asking, collect, firstOf, ofType, question } from "./events.ts";
import { readingTodos, useClients, withApproval } from "./fixtures.ts";

const { server, provider, setUp } = useClients();

describe("a request", () => {
  test.each([
    [{ approved: true }, false],
    [{ approved: false }, true],
    [{ cancelled: true }, true],
  ])("for approval takes %j", async (answer, isError) => {
    const { run } = await setUp({ agent: withApproval });
    provider.script(readingTodos, "Done");
    const turn = run();

    const { interaction } = await firstOf(turn, "interaction");
    await turn.answer(interaction, answer);
    const events = await collect(turn);

    expect(ofType(events, "interaction-settled")).toMatchObject([
      { interactionId: interaction.interactionId },
    ]);
    expect(ofType(events, "tool-result")).toMatchObject([{ isError }]);
  });

  test("with questions takes answers, and no approval", async () => {
    const { run } = await setUp();
    provider.script(asking, "Done");
    const turn = run();

    const { interaction } = await firstOf(turn, "interaction");
    await expect(turn.answer(interaction, { approved: true })).rejects.toThrow("`answers`");
    await turn.answer(interaction, { answers: { [question.question]: "US" } });

    const { content } = await firstOf(turn, "tool-result");
    expect(JSON.parse(content).answers).toEqual({ "Which region?": "US" });
  });

  test("to change the mode takes an approval", async () => {
    const { run } = await setUp();
    provider.script({ calls: [{ name: "mode_set", arguments: { mode: "plan" } }] }, "Done");
    const turn = run();

    await turn.answer((await firstOf(turn, "interaction")).interaction, { approved: true });

    expect(ofType(await collect(turn), "mode")).toMatchObject([{ mode: "plan" }]);
  });

  test("is pending, once, for every device that comes later", async () => {
    const { run, client } = await setUp({ agent: withApproval });
    const { id: projectId } = await server.api.post("/api/projects", { name: randomUUID() });
    provider.script(readingTodos, "Done");
    const turn = run({ projectId });
    const { interaction } = await firstOf(turn, "interaction");

    const { id: turnId, conversationId } = turn;
    const resumed = await client.resume({ projectId, conversationId });
    onTestFinished(resumed.conversation.close);
    const devices = [turn, resumed.turn, client.follow({ conversationId, turnId })];

    for (const device of devices) {
      await expect.poll(() => device.pendingInteractions).toEqual([interaction]);
    }
    await resumed.turn.answer(interaction, { approved: true });

    for (const device of devices) {
      expect(ofType(await collect(device), "interaction")).toHaveLength(1);
      expect(device).toMatchObject({ pendingInteractions: [], connection: "closed" });
    }
  });
});

describe("onInteraction", () => {
  test("answers approvals and questions, so that the result can simply be awaited", async () => {
    const { run } = await setUp({ agent: withApproval });
    provider.script({ calls: [...readingTodos.calls, ...asking.calls] }, "Done");

    const turn = run({
      onInteraction: async ({ kind }) =>
        kind === "tool-approval" ? { approved: true } : { answers: { [question.question]: "EU" } },
    });

    expect((await turn.result()).text).toBe("Done");
    expect(ofType(await collect(turn), "tool-result")).toMatchObject([
      { isError: false },
      { isError: false },
    ]);
  });

  test("is called off once another device has answered, and gets the next request", async () => {
    const { run, client } = await setUp({ agent: withApproval });
    provider.script(readingTodos, readingTodos, "Done");
    const onInteraction = vi
      .fn(() => ({ approved: true }))
      .mockReturnValueOnce(new Promise(() => {}));

    const turn = run({ onInteraction });
    const { interaction } = await firstOf(turn, "interaction");
    const other = client.follow({ conversationId: turn.conversationId, turnId: turn.id });
    onTestFinished(other.close);
    await other.answer(interaction, { approved: false });

    expect((await turn.result()).text).toBe("Done");
    expect(onInteraction).toHaveBeenCalledTimes(2);
    expect(onInteraction.mock.calls[0][1].signal.aborted).toBe(true);
  });

  test("that throws ends the following, and leaves the request open", async () => {
    const { run, client } = await setUp({ agent: withApproval });
    provider.script(readingTodos, "Done");

    const turn = run({ onInteraction: () => Promise.reject(new Error("No terminal")) });
    await expect(turn.result()).rejects.toThrow("No terminal");

    const { id: turnId, conversationId } = turn;
    const again = client.follow({
      conversationId,
      turnId,
      onInteraction: () => ({ approved: true }),
    });
    expect((await again.result()).text).toBe("Done");
  });
});
