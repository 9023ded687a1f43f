import { describe, expect, test, vi } from "vitest";
import { providerTypes } from "../support/fake-provider/index.ts";
import { historyOf } from "../support/hub.ts";
import { builtIn, calling, fullAccess, heldTool, useTurns } from "./fixtures.ts";

const { server, provider, connect, newAgent, addServer, agentWith, resultsSent, toolsOffered } =
  useTurns();

const add = { run: ({ a, b }) => `${a + b}` };

describe.each(providerTypes)("on %s", (providerType) => {
  test("calls run, and go back to the model with their results and their reasoning", async () => {
    const { agent } = await agentWith({ add }, { providerType });
    provider.script(
      { reasoning: "Sums.", ...calling(["add", { a: 1, b: 2 }], ["add", { a: 3, b: 4 }]) },
      "3 and 7.",
    );
    const hub = await connect(fullAccess);

    const turn = await hub.run(agent, "Add");

    expect(turn).toMatchObject({ status: "completed", stepCount: 2, text: "3 and 7." });
    expect(resultsSent()).toEqual(["3", "7"]);
    expect(provider.requests[1].messages[1].reasoning).toBe("Sums.");
    expect(await historyOf(server.api, hub)).toMatchObject({
      calls: turn.calls,
      results: turn.results,
    });
  });

  test("a stop between a call and its result leaves a history that the provider takes", async () => {
    const { tool } = heldTool();
    const { agent, mcp } = await agentWith({ slow: tool }, { providerType });
    provider.script({ reasoning: "Wait.", ...calling("slow") }, "Fine.");
    const hub = await connect(fullAccess);

    const turnId = await hub.start(agent, "Go");
    await expect.poll(() => mcp.calls).toHaveLength(1);
    await hub.dispatch("Interrupt");

    expect((await hub.finished(turnId)).status).toBe("interrupted");
    expect((await hub.run(agent, "And now?")).text).toBe("Fine.");
    expect(resultsSent()).toEqual([expect.stringContaining("may or may not")]);
  });

  test("a conversation goes on with an agent of each other provider", async () => {
    const { agent, mcp } = await agentWith({ add }, { providerType });
    provider.script({ reasoning: "Sum.", ...calling(["add", { a: 1, b: 1 }]) }, "Two.");
    const hub = await connect(fullAccess);
    await hub.run(agent, "Add");

    for (const other of providerTypes.filter((type) => type !== providerType)) {
      const next = await newAgent({ providerType: other, mcpToolServerIds: [mcp.id] });

      expect((await hub.run(next, "Again")).status).toBe("completed");
      expect(resultsSent()).toEqual(["2"]);
      expect(provider.requests.at(-1).messages[1].reasoning).toBeUndefined();
    }
  });
});

test("a client's pings are answered while a tool runs in silence", async () => {
  const { tool, release } = heldTool();
  const { agent, mcp } = await agentWith({ slow: tool });
  provider.script(calling("slow"), "Done.");
  const hub = await connect(fullAccess);
  hub.connection.keepAliveIntervalInMilliseconds = 10;
  const turnId = await hub.start(agent, "Go");
  await expect.poll(() => mcp.calls).toHaveLength(1);

  // Microsoft's client hides pings, and sends the next only after it has heard something.
  const received = vi.spyOn(hub.connection.connection.transport, "onreceive");
  const pings = () => received.mock.calls.filter(([frame]) => frame === '{"type":6}\x1e');
  await expect.poll(() => pings().length).toBeGreaterThan(3);

  release();
  expect((await hub.finished(turnId)).status).toBe("completed");
  expect(mcp.calls[0].headers["cache-control"]).toBe("no-cache");
});

test("a stop aborts the running tool", async () => {
  let signal: AbortSignal;
  const run = (_, context) => {
    signal = context.signal;
    return new Promise(() => {});
  };
  const { agent } = await agentWith({ slow: { run } });
  provider.script(calling("slow"));
  const hub = await connect(fullAccess);

  await hub.start(agent, "Go");
  await expect.poll(() => signal).toBeDefined();
  await hub.dispatch("Interrupt");

  await expect.poll(() => signal.aborted).toBe(true);
});

test("empty arguments mean {}, and broken ones and unknown tools go back as errors", async () => {
  const { agent, mcp } = await agentWith({ ping: { run: () => "pong" } });
  provider.script(
    calling(["ping", ""], ["ping", '{"cut": "of'], ["ping", "[1]"], "no such.tool"),
    "Sorry.",
  );

  const turn = await (await connect(fullAccess)).run(agent, "Go");

  expect(turn.status).toBe("completed");
  expect(mcp.calls).toMatchObject([{ name: "ping", args: {} }]);
  expect(resultsSent()).toEqual([
    "pong",
    expect.stringContaining("not a JSON object"),
    expect.stringContaining("not a JSON object"),
    expect.stringContaining('no tool named "no such.tool"'),
  ]);
});

test("a call that the output limit cut short does not run, even if it reads as JSON", async () => {
  const { agent, mcp } = await agentWith({ ping: { run: () => "pong" } });
  provider.script({ ...calling(["ping", ""]), stopReason: "length" }, "Sorry.");

  await (await connect(fullAccess)).run(agent, "Go");

  expect(mcp.calls).toEqual([]);
  expect(resultsSent()).toEqual([expect.stringContaining("output limit")]);
});

test("calls with no id, or the same id in every step, pair with their own results", async () => {
  const { agent } = await agentWith({ add });
  const call = (id, a) => ({ id, name: "add", arguments: { a, b: 0 } });
  provider.script(
    { calls: [call("", 1), call("", 2), call("call_0", 3)] },
    { calls: [call("call_0", 4), call("call_0", 5)] },
    "Done.",
  );

  const { calls, results } = await (await connect(fullAccess)).run(agent, "Go");

  const resultOf = ({ callId }) => results.find((result) => result.callId === callId).content;
  expect(calls.map(resultOf)).toEqual(["1", "2", "3", "4", "5"]);
  expect(resultsSent()).toEqual(["1", "2", "3", "4", "5"]);
});

test("a tool that fails, or gives nothing, is reported to the model", async () => {
  const { agent } = await agentWith({
    refuses: { run: () => ({ isError: true, content: [{ type: "text", text: "No stock." }] }) },
    throws: { run: () => Promise.reject(new Error("Disk full.")) },
    silent: { run: () => ({ content: [] }) },
  });
  provider.script(calling("refuses", "throws", "silent"), "I see.");

  const turn = await (await connect(fullAccess)).run(agent, "Go");

  expect(turn.status).toBe("completed");
  expect(turn.results.filter(({ isError }) => isError)).toHaveLength(2);
  expect(resultsSent().slice(0, 2)).toEqual([
    expect.stringContaining("No stock."),
    expect.stringContaining("Disk full."),
  ]);
});

test("half of an emoji, from a user or a tool, does not reach the provider", async () => {
  const { agent } = await agentWith({ cut: { run: () => "Cut \ud83d" } });
  provider.script(calling("cut"), "Done.");

  const turn = await (await connect(fullAccess)).run(agent, "\ude00 \\ud83d 😀");

  expect(turn.status).toBe("completed");
  expect(provider.requests[1].messages.map(({ text }) => text)).toEqual([
    "\ufffd \\ud83d 😀",
    "",
    "Cut \ufffd",
  ]);
});

test("a result larger than a storage row is kept whole, and cut for the model with a note", async () => {
  const large = "0123456789".repeat(250_000);
  const { agent } = await agentWith({ dump: { run: () => large } });
  provider.script(calling("dump"), "Long.");
  const hub = await connect(fullAccess);

  await hub.run(agent, "Go");

  expect((await historyOf(server.api, hub)).results[0].content === large).toBe(true);
  expect(resultsSent()[0].length).toBeLessThan(110_000);
  expect(resultsSent()[0]).toMatch(/cut|left out/);
});

test("the step limit fails the turn by name, and the next turn works", async () => {
  const { agent, mcp } = await agentWith({ add }, { maxSteps: 3 });
  provider.script(calling(["add", { a: 1, b: 1 }]));
  const hub = await connect(fullAccess);

  expect(await hub.run(agent, "Loop")).toMatchObject({
    status: "failed",
    stepCount: 3,
    errorCode: "5000103",
    error: expect.stringContaining("limit of 3 steps"),
  });
  expect(mcp.calls).toHaveLength(3);

  provider.script("Out.");
  expect((await hub.run(agent, "Stop that")).status).toBe("completed");
});

test("an agent that sets no limit gets 100 steps", async () => {
  provider.script(calling("mode_get"));

  await (await connect()).run(await newAgent({ tools: builtIn("mode") }), "Loop");

  expect(provider.requests).toHaveLength(100);
});

test("64 calls of one reply run, and the 65th is refused", async () => {
  const { agent, mcp } = await agentWith({ ping: { run: () => "pong" } });
  provider.script(calling(...Array(65).fill("ping")), "Done.");

  await (await connect(fullAccess)).run(agent, "Go");

  expect(mcp.calls).toHaveLength(64);
  expect(resultsSent().at(-1)).toContain("at most 64 calls");
});

test("the tools of the agent and of the project are offered together, each once", async () => {
  const [own, common, projects, off] = await Promise.all([
    addServer({ own: add }),
    addServer({ common: add }),
    addServer({ projects: add }),
    addServer({ off: add }, { enabled: false }),
  ]);
  const agent = await newAgent({
    tools: builtIn("ask_user_question", "mode"),
    mcpToolServerIds: [own.id, common.id, off.id],
  });
  const project = await server.api.post("/api/projects", {
    name: "Equipped",
    tools: builtIn("mode"),
    mcpToolServerIds: [common.id, projects.id],
  });

  await (await connect({ projectId: project.id })).run(agent, "Hi");

  expect(toolsOffered().toSorted()).toEqual(
    ["ask_user_question", "common", "mode_get", "mode_set", "own", "projects"].toSorted(),
  );
});

test("each request begins with the whole of the one before, for the provider's cache", async () => {
  const { agent } = await agentWith({ add }, { tools: builtIn("todo") });
  provider.script(calling(["todos_add", { items: [{ title: "Add" }] }]), "One.", "Two.");
  const hub = await connect(fullAccess);

  await hub.run(agent, "First");
  await hub.run(agent, "Second");

  const bodies = provider.requests.map(({ body }) => body);
  expect(bodies).toHaveLength(3);
  for (const [index, { tools, messages }] of bodies.slice(1).entries()) {
    expect(JSON.stringify(tools)).toBe(JSON.stringify(bodies[index].tools));
    expect(messages.slice(0, bodies[index].messages.length)).toEqual(bodies[index].messages);
  }
});

test.each([
  ["Anthropic", { text: "Half of FORBIDDEN", stopReason: "refusal" }],
  ["OpenAIResponses", { stopReason: "refusal" }],
  ["OpenAIChatCompletions", { status: 400, message: "Against the content management policy." }],
])(
  "a turn that %s filters stays in the history, and spoils no later turn",
  async (providerType, refusal) => {
    const { agent } = await agentWith({ read: { run: () => "FORBIDDEN" } }, { providerType });
    const filtering = ({ body }) =>
      JSON.stringify(body).includes("FORBIDDEN") ? refusal : "Fine.";
    provider.script("Hello.", calling("read"), filtering);
    const hub = await connect(fullAccess);
    await hub.run(agent, "Hi");

    expect(await hub.run(agent, "Read")).toMatchObject({ status: "failed", errorCode: "4220102" });
    expect(provider.requests).toHaveLength(3);
    expect((await hub.run(agent, "Say FORBIDDEN")).errorCode).toBe("4220102");
    expect((await hub.run(agent, "Something else")).text).toBe("Fine.");

    const sent = provider.requests.at(-1).messages.map(({ text }) => text);
    expect(sent.join("\n")).toMatch(/^Hi\nHello.*left out.*effect: read.*left out.*else$/s);
    expect((await historyOf(server.api, hub)).results).toMatchObject([{ content: "FORBIDDEN" }]);
  },
);

test("text that a filter first reads in the next turn spoils only that one", async () => {
  const [hub, agent] = [await connect(), await newAgent()];
  provider.script({ status: 402, message: "No credit" }, ({ messages }) =>
    messages[0].text === "FORBIDDEN" ? { stopReason: "refusal" } : "Fine.",
  );

  expect((await hub.run(agent, "FORBIDDEN")).errorCode).toBe("5020101");
  expect((await hub.run(agent, "Hello?")).errorCode).toBe("4220102");
  expect((await hub.run(agent, "Hello?")).text).toBe("Fine.");
});

test("a turn that broke off in mid-answer is kept when a filter refuses the next one", async () => {
  const [hub, agent] = [await connect(), await newAgent()];
  provider.script({ text: "Well,", end: "cut" }, { stopReason: "refusal" }, "Fine.");

  expect((await hub.run(agent, "My plan")).status).toBe("failed");
  expect((await hub.run(agent, "FORBIDDEN")).errorCode).toBe("4220102");
  await hub.run(agent, "Go on");

  expect(provider.requests.at(-1).messages[0].text).toContain("My plan");
});
