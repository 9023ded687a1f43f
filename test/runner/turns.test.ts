import { beforeAll, describe, expect, test } from "vitest";
import { addAgent, historyOf, inputOf } from "../support/hub.ts";
import {
  approve,
  dataContent,
  fullAccess,
  requestsOf,
  respond,
  textContent,
} from "../turns/fixtures.ts";
import {
  answering,
  kinds,
  script,
  scripted,
  scriptedProcess,
  tell,
  useRunner,
} from "./fixtures.ts";

const agents = {
  "claude-code": scripted,
  codex: scripted,
  pi: scripted,
  own: { ...scripted, modeId: "read-only", configOptions: { model: "big", fast: true } },
  absent: { command: "no-such-command" },
  stranger: answering({ "session/new": { code: -32000 } }),
  crashing: scriptedProcess,
};

const { server, provider, runner, connect, addCoder } = useRunner(
  { agents },
  { allowFullAccess: true, allowProviders: true, addDir: ["/"] },
);

let agent: { id: string; name: string };

beforeAll(async () => {
  agent = await addCoder(kinds.claudeCode);
});

const update = (sessionUpdate, fields) => ({ update: { sessionUpdate, ...fields } });

test("text, reasoning, tools, plans and usage become a turn's events, and its history", async () => {
  const hub = await connect();
  const usage = { totalTokens: 135, inputTokens: 10, outputTokens: 25, cachedReadTokens: 100 };
  const output = [{ type: "content", content: { type: "text", text: "a.txt" } }];

  const turn = await hub.run(
    agent,
    script(
      { think: "Hm." },
      { say: "Looking. " },
      update("plan", { entries: [{ content: "Look", priority: "high", status: "completed" }] }),
      update("tool_call", { toolCallId: "1", title: "Terminal", kind: "execute" }),
      update("tool_call_update", { toolCallId: "1", title: "ls", rawInput: { command: "ls" } }),
      update("tool_call_update", { toolCallId: "1", status: "completed", content: output }),
      { say: "One file." },
      { end: { stopReason: "end_turn", usage } },
    ),
  );

  const shown = {
    text: "Looking. One file.",
    reasoning: "Hm.",
    calls: [{ toolName: "execute", toolTitle: "ls", content: '{"command":"ls"}' }],
    results: [{ content: "a.txt", isError: false, callId: turn.calls[0].callId }],
  };

  expect(turn).toMatchObject({ ...shown, status: "completed", stepCount: 1 });
  expect(turn.usage).toMatchObject([{ inputTokenCount: 110, outputTokenCount: 25 }]);
  expect(turn.propertiesOf("tool-todo-snapshot")).toMatchObject([
    { items: [{ id: 1, title: "Look", isComplete: true }] },
  ]);
  expect(await historyOf(server.api, hub)).toMatchObject(shown);

  // The gateway's own agents can go on from it.
  expect((await hub.run(await addAgent(server.api, provider), "And?")).status).toBe("completed");
  expect(provider.refusals).toEqual([]);
});

test("streamed output, notices and a stop at a denial are read as Codex means them", async () => {
  const hub = await connect();
  const printed = (data) =>
    update("tool_call_update", { toolCallId: "1", _meta: { terminal_output_delta: { data } } });

  const turnId = await hub.start(
    agent,
    script(
      update("notice", { severity: "warning", title: "Unknown model." }),
      ...[
        printed("4"),
        printed("2"),
        update("tool_call_update", { toolCallId: "1", status: "completed" }),
      ],
      { write: "denied.txt" },
      { end: { stopReason: "cancelled" } },
    ),
  );
  await approve(hub, (await requestsOf(hub, turnId))[0], { approved: false });

  expect(await hub.finished(turnId)).toMatchObject({
    status: "completed",
    results: [{ content: "42" }, { isError: true }],
    warnings: ["Unknown model.", expect.stringContaining("stopped at the denial")],
  });
});

test("calls that an agent gives the same id are each shown", async () => {
  const reading = (path) => [
    update("tool_call", { toolCallId: "call_0", title: "Read", rawInput: { path } }),
    update("tool_call_update", { toolCallId: "call_0", status: "completed", rawOutput: path }),
  ];
  const turn = await (await connect()).run(agent, script(...reading("a"), ...reading("b")));

  expect(turn.results).toMatchObject([{ content: "a" }, { content: "b" }]);
});

test("a flood of deltas arrives whole, in far fewer events", async () => {
  const turn = await (await connect()).run(agent, script({ count: [0, 3000, 1000] }));

  expect(turn.text.trim().split(/ +/).map(Number)).toEqual([...Array(3000).keys()]);
  expect(turn.messages.length).toBeLessThan(300);
});

test("the next turn goes on in the agent's session, until that is retired", async () => {
  const hub = await connect();
  const { projectId, conversationId } = hub;
  const path = "/api/projects/conversations/provider-sessions";

  const first = await tell(hub, agent);
  expect(first.session).toMatchObject({ cwd: runner.workspace, additionalDirectories: ["/"] });
  expect(await tell(hub, agent)).toMatchObject({
    sessionId: first.sessionId,
    pid: first.pid,
    prompts: 2,
  });

  const [listed] = await server.api.get(
    `${path}?${new URLSearchParams({ projectId, conversationId })}`,
  );
  expect(listed).toMatchObject({ agentId: agent.id, providerSessionId: first.sessionId });

  await server.api.post(`${path}/archive`, { projectId, conversationId, bindingId: listed.id });
  expect(await tell(hub, agent)).toMatchObject({ prompts: 1, warnings: [] });
});

describe("approvals", () => {
  test("a request waits for a person, whose answer holds for that call alone", async () => {
    const hub = await connect();
    const turnId = await hub.start(agent, script({ write: "yes.txt" }, { write: "no.txt" }));

    const [first] = await requestsOf(hub, turnId);
    expect(first).toMatchObject({ prompt: "Allow Write yes.txt?", arguments: { path: "yes.txt" } });
    expect(runner.read("yes.txt")).toBeUndefined();
    expect(await server.api.get("/api/runners")).toMatchObject([{ state: "busy", runningJobs: 1 }]);

    await approve(hub, first);
    await approve(hub, (await requestsOf(hub, turnId, 2))[1], { approved: false });

    const { results } = await hub.finished(turnId);
    expect(results.map(({ content }) => content)).toEqual(["allow_once", "reject_once"]);
    expect([runner.read("yes.txt"), runner.read("no.txt")]).toEqual(["x", undefined]);
  });

  test.for([{}, fullAccess])("a lasting answer is never given: %o", async (settings) => {
    const options = ["allow_always", "reject_always"].map((kind) => ({
      kind,
      optionId: kind,
      name: kind,
    }));
    const toolCall = { toolCallId: "1", title: "Trust this folder" };
    const request = ["session/request_permission", { toolCall, options }];

    expect(await (await connect(settings)).run(agent, script({ request }))).toMatchObject({
      requests: [],
      text: '{"outcome":{"outcome":"cancelled"}}',
      warnings: [expect.stringContaining("no approval for this call alone: Trust this folder")],
    });
  });

  test("an agent that withdraws its request goes on, and a late approval has no effect", async () => {
    const hub = await connect();
    const turnId = await hub.start(agent, script({ withdraw: "enough" }));
    const [request] = await requestsOf(hub, turnId);

    runner.touch("enough");
    await expect.poll(() => runner.read("enough.cancelled")).toBe("x");
    await approve(hub, request);

    expect(await hub.finished(turnId)).toMatchObject({
      warnings: ["The agent had withdrawn its request: Deploy"],
    });
  });

  test("the gateway keeps a grant, and gives it for the same arguments only", async () => {
    const hub = await connect({ permissionMode: "allowSameArguments" });
    const first = await hub.start(agent, script({ write: "same.txt" }));
    await approve(hub, (await requestsOf(hub, first))[0]);
    await hub.finished(first);

    const second = await hub.start(agent, script({ write: "same.txt" }, { write: "other.txt" }));

    expect(await requestsOf(hub, second)).toMatchObject([{ arguments: { path: "other.txt" } }]);
    expect(runner.read("same.txt")).toBe("xx");
    await hub.dispatch("Interrupt");
  });

  test("under fullAccess nobody is asked, unless the turn only plans", async () => {
    const hub = await connect(fullAccess);

    expect((await hub.run(agent, script({ write: "full.txt" }))).requests).toEqual([]);
    expect(runner.read("full.txt")).toBe("x");

    await hub.dispatch("SetMode", { agentId: agent.id, mode: "plan" });
    expect((await tell(hub, agent)).mode).toBe("plan");
    expect(
      await requestsOf(hub, await hub.start(agent, script({ write: "plan.txt" }))),
    ).toHaveLength(1);
    await hub.dispatch("Interrupt");
  });

  test("an unattended turn denies, and brings its caller's instructions and history", async () => {
    const messages = [
      { role: "system", content: "Be brief." },
      { role: "user", content: "Hi" },
      { role: "assistant", content: "Hello" },
      { role: "user", content: script({ write: "alone.txt" }, { tell: true }) },
    ];
    const { body } = await server.api.send("POST", "/v1/chat/completions", {
      model: agent.name,
      messages,
    });

    expect(runner.read("alone.txt")).toBeUndefined();
    expect(
      JSON.parse(body.choices[0].message.content)
        .prompt.map(({ text }) => text)
        .join("|"),
    ).toMatch(/^Be brief\.\|.*\|Hi\|.*\|Hello\|/);
  });

  test("a form of choices becomes questions, and any other form is declined", async () => {
    const hub = await connect();
    const choices = ["red", "blue"].map((title) => ({ const: `id-${title}`, title }));
    const form = (properties) => ({
      request: [
        "elicitation/create",
        { mode: "form", message: "Colour?", requestedSchema: { properties } },
      ],
    });

    const turnId = await hub.start(
      agent,
      script(
        form({
          one: { type: "string", oneOf: choices },
          some: { type: "array", description: "Which too?", items: { anyOf: choices } },
          own: { type: "string", description: "And?", oneOf: choices },
          own_custom: { type: "string" },
        }),
      ),
    );
    const answers = { "Colour?": "blue", "Which too?": "red, blue", "And?": "green" };
    await respond(hub, (await requestsOf(hub, turnId))[0], { responseData: { answers } });

    expect(JSON.parse((await hub.finished(turnId)).text)).toEqual({
      action: "accept",
      content: { one: "id-blue", some: ["id-red", "id-blue"], own_custom: "green" },
    });
    expect(await hub.run(agent, script(form({ password: { type: "string" } })))).toMatchObject({
      text: '{"action":"decline"}',
      warnings: [expect.stringContaining("cannot be shown")],
    });
  });

  test("Pi's dialogs go to a person even under fullAccess", async () => {
    const hub = await connect(fullAccess);
    const options = ["a", "b"].map((name) => ({
      kind: "allow_once",
      optionId: `id-${name}`,
      name,
    }));
    const request = [
      "session/request_permission",
      { toolCall: { toolCallId: "1", title: "Pick" }, options },
    ];

    const turnId = await hub.start(await addCoder(kinds.pi), script({ request }));
    await respond(hub, (await requestsOf(hub, turnId))[0], {
      responseData: { answers: { Pick: "b" } },
    });

    expect(await hub.finished(turnId)).toMatchObject({
      text: expect.stringContaining("id-b"),
      results: [{ content: "b", isError: false }],
    });
  });
});

describe("a stop", () => {
  test("cancels the prompt, and the session goes on", async () => {
    const hub = await connect();
    const { sessionId } = await tell(hub, agent);
    const turnId = await hub.start(agent, script({ say: "Working" }, { awaitCancel: true }));
    await hub.until(() => hub.turn(turnId).text);

    await expect(
      hub.dispatch("Steer", {
        conversationId: hub.conversationId,
        turnId,
        steerId: crypto.randomUUID(),
        input: inputOf("No"),
      }),
    ).rejects.toThrow("4000079");
    await hub.dispatch("Interrupt");

    expect((await hub.finished(turnId)).status).toBe("interrupted");
    expect(await tell(hub, agent)).toMatchObject({ sessionId, prompts: 3 });
    expect(runner.read(`cancelled-${sessionId}`)).toBe("x");
  });

  test("also reaches an agent that waits for an approval", async () => {
    const hub = await connect();
    await requestsOf(hub, await hub.start(agent, script({ write: "stopped.txt" })));
    await hub.dispatch("Interrupt");

    await expect.poll(() => runner.read("stopped.txt.cancelled")).toBe("x");
    await expect.poll(() => server.api.get("/api/runners")).toMatchObject([{ state: "idle" }]);
  });
});

test("an answer is held to the response schema, and repaired in the same session", async () => {
  const responseSchema = JSON.stringify({ type: "object", required: ["count"] });
  const counter = await addCoder(kinds.codex, { responseSchema });
  const hub = await connect();

  expect(
    await hub.run(counter, script({ say: "Three." }, { later: ['{"count":3}'] })),
  ).toMatchObject({
    status: "completed",
    result: '{"count":3}',
  });
  expect((await hub.run(counter, "Never JSON")).errorCode).toBe("5020102");
});

test("each kind runs in the modes that it lists, and in no other", async () => {
  const modesOf = async ({ id }) =>
    (await server.api.get(`/api/agents/permission-capabilities?id=${id}`)).supportedPermissionModes;
  const [codex, pi] = [await addCoder(kinds.codex), await addCoder(kinds.pi)];

  expect(await modesOf(codex)).toContain("alwaysAsk");
  expect((await tell(await connect({ permissionMode: "alwaysAsk" }), codex)).mode).toBe(
    "read-only",
  );
  expect((await tell(await connect(fullAccess), codex)).mode).toBe("agent-full-access");

  expect(await modesOf(pi)).toEqual(["fullAccess"]);
  for (const permissionMode of ["alwaysAsk", null]) {
    await expect((await connect({ permissionMode })).start(pi, "Hi")).rejects.toThrow(
      "Use fullAccess",
    );
  }
});

test("an ACP agent is found by its name, with the settings of the runner's file", async () => {
  const own = await addCoder(kinds.acp, { name: "OWN" });

  expect(await tell(await connect(), own)).toMatchObject({
    mode: "read-only",
    options: { model: "big", fast: true },
  });
});

test("a linked provider reaches the agent, and its key neither the log nor the turn", async () => {
  const { modelProviderId } = await addAgent(server.api, provider, { providerType: "Anthropic" });
  const linked = await addCoder(kinds.claudeCode, { modelProviderId });
  const hub = await connect();

  expect((await tell(hub, linked)).env).toMatchObject({
    ANTHROPIC_BASE_URL: provider.endpointOf("Anthropic"),
    ANTHROPIC_API_KEY: "[secret]",
    ANTHROPIC_MODEL: expect.stringMatching(/^model-/),
  });

  const { error } = await hub.run(linked, script({ fail: `Bad key ${provider.apiKey}` }));
  expect(error).toContain("Bad key [secret]");
  await expect.poll(runner.output).toContain("Bad key [secret]");
});

test("attachments go as the agent takes them", async () => {
  const hub = await connect();
  const png = dataContent("dot.png", Buffer.from("89504e470d0a1a0a", "hex"));
  const contents = [png, dataContent("a.txt", "héllo"), textContent(script({ tell: true }))];

  expect(JSON.parse((await hub.run(agent, contents)).text).prompt).toMatchObject([
    { type: "image", mimeType: "image/png" },
    { text: '<file name="a.txt">\nhéllo\n</file>' },
    {},
  ]);
  expect((await hub.run(agent, [dataContent("b.pdf", "%PDF-1.7")])).error).toContain(
    "cannot take b.pdf",
  );
});

test.each([
  ["absent", "Hi", "5020014", "absent is not installed on the runner"],
  ["stranger", "Hi", "5020016", "stranger is not signed in"],
  ["unknown", "Hi", "5030130", "agw runner --workspace DIR --agent NAME=COMMAND"],
  ["crashing", script({ exit: 7 }), "5020017", "ended with status 7. Out of luck."],
  [undefined, script({ end: { stopReason: "max_tokens" } }), "5020018", "limit of tokens"],
  [
    undefined,
    script({ end: { stopReason: "end_turn", usage: { inputTokens: 1e30 } } }),
    "5020017",
    "usage.input",
  ],
])("a failure says what has happened: %s %s", async (name, prompt, errorCode, message) => {
  const failing = name ? await addCoder(kinds.acp, { name }) : agent;

  expect(await (await connect()).run(failing, prompt)).toMatchObject({
    errorCode,
    error: expect.stringContaining(message),
  });
});
