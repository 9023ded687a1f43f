import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RequestError } from "../../src/client/index.ts";
import { collect, firstOf, ofType, sequencesIn, textIn } from "./events.ts";
import { readingTodos, useClients, withApproval } from "./fixtures.ts";

const { server, provider, setUp, scriptTap } = useClients();

const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

describe("a lost connection", () => {
  test("loses and repeats nothing, wherever it falls", async () => {
    const { run, proxy } = await setUp();
    const cuts = fc.uniqueArray(fc.nat(14), { minLength: 2, maxLength: 3 });

    const property = fc.asyncProperty(cuts, async (chunksToDrop) => {
      let count = 0;
      // A first connection that fails three times over is given up.
      proxy.cutWhen(() => chunksToDrop.includes(count++ - 2));
      provider.reset();
      provider.script({ text: "A ", ...readingTodos }, { text: "B ", ...readingTodos }, "C");

      const events = await collect(run());

      expect(textIn(events)).toBe("A B C");
      expect(sequencesIn(events)).toEqual(upTo(sequencesIn(events).length));
      expect(ofType(events, "finish")).toHaveLength(1);
      expect(provider.requests).toHaveLength(3);
    });

    await fc.assert(property, { seed: 7, numRuns: 8 });
    expect(proxy.upgrades).toBeGreaterThan(12);
  });

  test("before the start was confirmed starts no second turn", async () => {
    const { run, proxy } = await setUp();
    proxy.cutBefore("agw-turn-start");

    expect((await run().result()).text).toBe("You said: Hi");
    expect(proxy.upgrades).toBe(2);
    expect(provider.requests).toHaveLength(1);
  });

  test("is reported, shows a request once, and holds its answer until it is back", async () => {
    const { run, proxy } = await setUp({ agent: withApproval });
    const states = [];
    provider.script(readingTodos, "Done");
    const turn = run({ onConnectionChange: (state) => states.push(state) });
    const { interaction } = await firstOf(turn, "interaction");
    await expect.poll(() => states.at(-1)).toBe("connected");

    proxy.cut();
    await expect.poll(() => states).toHaveLength(4);
    proxy.isDown = true;
    proxy.cut();
    const answered = turn.answer(interaction, { approved: true });
    await expect.poll(() => states).toHaveLength(5);
    proxy.isDown = false;
    await answered;

    expect(ofType(await collect(turn), "interaction")).toHaveLength(1);
    expect(states.join()).toBe(
      "connecting,connected,reconnecting,connected,reconnecting,connected,closed",
    );
  });

  test("that swallows the confirmation of an answer is no failure", async () => {
    const { run, proxy } = await setUp({ agent: withApproval });
    provider.script(readingTodos, "Done");
    const turn = run();
    const { interaction } = await firstOf(turn, "interaction");

    proxy.cutBefore('"type":3,"invocationId":"2"');
    await turn.answer(interaction, { approved: true });

    expect((await turn.result()).text).toBe("Done");
    expect(proxy.upgrades).toBeGreaterThan(1);
  });

  test("that lasts too long throws, and never looks like the end", async () => {
    const { run, proxy } = await setUp({ reconnectForMs: 200 });
    scriptTap("Once");

    const events = collect(run(), ({ type }) => {
      if (type !== "text") return;
      proxy.isDown = true;
      proxy.cut();
    });

    await expect(events).rejects.toBeInstanceOf(RequestError);
  });

  test("comes back with a new token once the old one has ended", async () => {
    const browser = await server.gateway.signIn();
    const keys = [];
    const { run, proxy } = await setUp({
      async key() {
        keys.push(await browser.post("/api/auth/tokens", { name: randomUUID() }));
        return keys.at(-1).token;
      },
    });
    const tap = scriptTap("Old ");
    const turn = run();
    await firstOf(turn, "text");

    await browser.delete(`/api/auth/tokens/${keys[0].id}`);
    proxy.cut();
    tap.send("new");
    tap.end();

    expect((await turn.result()).text).toBe("Old new");
    expect(keys).toHaveLength(2);
  });

  test("to a gateway that is killed resumes after its restart", async () => {
    const { run } = await setUp();
    provider.script({ text: "Before the crash, ", end: "stall" }, "and after.");
    const turn = run();

    await firstOf(turn, "text");
    await server.gateway.restart();
    const events = await collect(turn);

    expect(await turn.result()).toMatchObject({
      status: "completed",
      text: "Before the crash, and after.",
    });
    expect(sequencesIn(events)).toEqual(upTo(sequencesIn(events).length));
  });
});
