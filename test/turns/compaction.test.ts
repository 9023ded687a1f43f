import { describe, expect, test } from "vitest";
import { providerTypes } from "../support/fake-provider/index.ts";
import { historyOf } from "../support/hub.ts";
import { calling, fullAccess, useTurns } from "./fixtures.ts";

const { server, provider, connect, newAgent, agentWith } = useTurns();

const limits = { maxContextWindowTokens: 4000, maxOutputTokens: 500 };
const words = (count) => "word ".repeat(count);
const tooLong = { status: 400, message: "This model's maximum context length is exceeded." };

const isCompaction = ({ system }) => system.includes("You summarise");
const tokensOf = ({ messages }) => messages.reduce((sum, { text }) => sum + text.length, 0) / 4;

/** A model that refuses more than `window` tokens, and otherwise answers as `reply` does. */
function modelWithWindow(window, reply) {
  const refused = [];

  provider.script((request) => {
    if (tokensOf(request) <= window) return isCompaction(request) ? "THE SUMMARY" : reply(request);

    refused.push(request);
    return tooLong;
  });

  return refused;
}

describe.each(providerTypes)("on %s", (providerType) => {
  test("a conversation of many windows is compacted before the provider has to refuse", async () => {
    const { agent } = await agentWith(
      { read: { run: () => words(400) } },
      { providerType, limits },
    );
    const refused = modelWithWindow(3500, ({ messages }) =>
      messages.at(-1).role === "tool" ? words(100) : calling("read", "read"),
    );
    const hub = await connect(fullAccess);

    for (let turn = 1; turn <= 6; turn++) {
      expect((await hub.run(agent, `Question ${turn}`)).status).toBe("completed");
    }

    expect(refused).toEqual([]);
    expect(provider.requests.at(-1).messages[0].text).toContain("THE SUMMARY");
    expect(provider.requests.find(isCompaction).messages[0].text).toContain("Question 1");

    const history = await historyOf(server.api, hub);
    expect(history.results).toHaveLength(12);
    expect(history.text).toBe(words(600));
  });
});

test("one turn of many steps is compacted too, and each summary builds on the last", async () => {
  const { agent } = await agentWith({ read: { run: () => words(600) } }, { limits });
  let steps = 0;
  const refused = modelWithWindow(3500, () => (++steps < 15 ? calling("read") : "Done."));

  const turn = await (await connect(fullAccess)).run(agent, "Read everything");

  expect(turn).toMatchObject({ status: "completed", stepCount: 15 });
  expect(refused).toEqual([]);
  expect(provider.requests.findLast(isCompaction).messages[0].text).toContain("THE SUMMARY");
});

test("a provider with a smaller window than its settings say leads to one more compaction", async () => {
  const [hub, agent] = [await connect(), await newAgent()];
  const refused = modelWithWindow(2000, () => words(300));

  for (let turn = 1; turn <= 5; turn++) {
    expect((await hub.run(agent, words(100))).status).toBe("completed");
  }

  expect(refused).toHaveLength(1);
});

test("an input that no compaction makes fit fails by name, and the next turn works", async () => {
  const [hub, agent] = [await connect(), await newAgent({ limits })];
  modelWithWindow(3500, () => "Fine.");

  expect(await hub.run(agent, words(10_000))).toMatchObject({
    status: "failed",
    error: expect.stringContaining("does not fit the model's context window"),
  });
  expect((await hub.run(agent, "Shorter, then")).text).toBe("Fine.");
});

test("a provider whose window is a fraction of its settings is not left with a spoilt conversation", async () => {
  const [hub, agent] = [await connect(), await newAgent()];
  modelWithWindow(2000, () => "Fine.");

  expect((await hub.run(agent, words(10_000))).status).toBe("failed");
  expect((await hub.run(agent, "Shorter, then")).text).toBe("Fine.");
});

test("Anthropic is asked to cache the request up to its newest message", async () => {
  const [hub, agent] = [await connect(), await newAgent({ providerType: "Anthropic" })];

  await hub.run(agent, "First");
  await hub.run(agent, "Second");

  const { body } = provider.requests[1];
  const cacheControl = body.cache_control ?? body.messages.at(-1).content.at(-1).cache_control;
  expect(cacheControl).toEqual({ type: "ephemeral" });
});

test("a summary that a filter has cut short takes no turn's place, and costs none", async () => {
  const [hub, agent] = [await connect(), await newAgent({ limits })];
  const cutShort = [{ text: "HALF", stopReason: "refusal" }];
  const nextSummary = () => cutShort.shift() ?? "THE SUMMARY";
  provider.script((request) => (isCompaction(request) ? nextSummary() : words(1500)));

  await hub.run(agent, "First");
  expect((await hub.run(agent, `SECOND ${words(1000)}`)).errorCode).toBe("5020101");
  await hub.run(agent, words(1000));

  expect(JSON.stringify(provider.requests.map(({ body }) => body))).toContain("SECOND");
  expect(provider.requests.at(-1).messages[0].text).toContain("THE SUMMARY");
  expect(JSON.stringify(provider.requests.map(({ body }) => body))).not.toContain("HALF");
});
