import { request } from "node:http";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { createTap, endless } from "../support/fake-provider/index.ts";
import { calling, heldTool, useTurns } from "../turns/fixtures.ts";

const { server, provider, newAgent, agentWith, resultsSent } = useTurns();

const client = (apiKey = server.api.key) =>
  new OpenAI({ apiKey, baseURL: `${server.gateway.url}/v1` });
const hi = [{ role: "user", content: "Hi" }];
const ask = (agent, fields = {}, options?) =>
  client().chat.completions.create({ model: agent.name, messages: hi, ...fields }, options);
const stream = (agent, fields = {}) =>
  client().chat.completions.stream({ model: agent.name, messages: hi, ...fields });
const contentOf = (completion) => completion.choices[0].message.content;

const pay = { run: () => "Paid." };
const allowed = { toolPolicies: { pay: "allow" } };
const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };

test("the models are the agents that the caller may run", async () => {
  const user = await server.gateway.addUser();
  const [hidden] = [await newAgent(), await newAgent({ name: "team/Writer", isShared: true })];
  const { models } = client(user.key);

  expect((await models.list()).data).toMatchObject([{ id: "team/Writer", object: "model" }]);
  expect((await models.retrieve(" TEAM/writer")).id).toBe("team/Writer");
  await expect(models.retrieve(hidden.name)).rejects.toBeInstanceOf(OpenAI.NotFoundError);
});

test("only a Bearer key is taken, and a refusal has OpenAI's shape", async () => {
  const headers = { cookie: (await server.gateway.signIn()).cookieHeader() };

  expect((await fetch(`${server.gateway.url}/v1/models`, { headers })).status).toBe(401);
  await expect(client("agw_wrong").models.list()).rejects.toMatchObject({
    status: 401,
    code: "4010003",
  });
  await expect(client().embeddings.create({ model: "a", input: "b" })).rejects.toThrow(
    "404 Only /v1/models",
  );
});

test("the caller's messages are the history, after the agent's own prompt", async () => {
  const png = Buffer.from("\x89PNG\r\n\x1a\n rest", "latin1").toString("base64");
  const image = { type: "image_url", image_url: { url: `data:image/png;base64,${png}` } };
  provider.script({ reasoning: "Hm.", text: ["A ", "cat."], usage: { input: 30, output: 4 } });

  const completion = await ask(await newAgent({ providerType: "Anthropic" }), {
    temperature: 0.3,
    tools: [],
    messages: [
      { role: "system", content: "Use English." },
      { role: "user", content: [image, { type: "text", text: "Look" }] },
      { role: "assistant", content: "Seen." },
      { role: "assistant", content: null },
      { role: "user", content: "What was it?" },
    ],
  });

  expect(provider.requests[0]).toMatchObject({
    system: "Be brief.\n\nUse English.",
    messages: [
      { role: "user", text: "Look", files: [{ base64: png }] },
      { role: "assistant", text: "Seen." },
      { role: "user", text: "What was it?" },
    ],
  });
  expect(completion).toMatchObject({
    object: "chat.completion",
    choices: [{ message: { content: "A cat.", reasoning_content: "Hm." }, finish_reason: "stop" }],
    usage: { prompt_tokens: 30, completion_tokens: 4, total_tokens: 34 },
  });
});

test("the history may begin with a front end's greeting", async () => {
  const messages = [{ role: "assistant", content: "How can I help?" }, ...hi];

  for (const providerType of ["Anthropic", "OpenAIResponses", "OpenAIChatCompletions"]) {
    expect(contentOf(await ask(await newAgent({ providerType }), { messages }))).toBe(
      "You said: Hi",
    );
  }
});

test("a stream gives each delta as it comes, and the usage if that is asked for", async () => {
  const tap = createTap();
  provider.script({ text: tap, stopReason: "length" });
  tap.send("One");

  const chunks = stream(await newAgent(), { stream_options: { include_usage: true } });
  chunks.once("content", () => tap.end(" two"));

  expect(await chunks.finalChatCompletion()).toMatchObject({
    choices: [{ message: { role: "assistant", content: "One two" }, finish_reason: "length" }],
    usage: { total_tokens: 15 },
  });
});

test("a tool runs only if its policy is `allow`, and steps are paragraphs", async () => {
  const { agent, mcp } = await agentWith({ pay, other: pay }, { ...allowed, enableSummary: true });
  provider.script({ text: "Paying.", ...calling("pay", "other") }, "Done.");

  expect(await stream(agent).finalContent()).toBe("Paying.\n\nDone.");
  expect(mcp.calls).toMatchObject([{ name: "pay" }]);
  expect(resultsSent()).toEqual(["Paid.", expect.stringContaining("needs approval")]);
});

test("with the agent's schema or the request's, the content is exactly the validated JSON", async () => {
  const [plain, typed] = [
    await newAgent(),
    await newAgent({ responseSchema: JSON.stringify(schema) }),
  ];
  const format = { type: "json_schema", json_schema: { name: "count", schema } };

  for (const complete of [
    async () => contentOf(await ask(typed, { response_format: { type: "json_object" } })),
    async () => contentOf(await ask(plain, { response_format: format })),
    () => stream(typed).finalContent(),
  ]) {
    provider.script("{}", '```json\n{"n": 1}\n```');
    expect(await complete()).toBe('{"n": 1}');
  }

  provider.script("[]", "{}");
  expect(contentOf(await ask(plain, { response_format: { type: "json_object" } }))).toBe("{}");
});

test.each([
  [{ tools: [{ type: "function", function: { name: "f" } }] }, "tools: is not supported"],
  [{ messages: [{ role: "tool", content: "x" }] }, "messages[0].role"],
  [{ messages: [...hi, { role: "assistant", content: "Well" }] }, "last one must be the user's"],
  [{ messages: [] }, "last one must be the user's"],
  [{ messages: [{ role: "user", content: [{ type: "input_audio" }] }] }, "text, image_url or file"],
  [{ n: 2 }, "n: must be 1"],
])("%j is refused by name", async (fields, message) => {
  await expect(ask(await newAgent(), fields)).rejects.toMatchObject({
    status: 400,
    message: expect.stringContaining(message),
  });
});

test.each([false, true])(
  "the client may retry a failed turn, but not once a tool has run (stream: %s)",
  async (stream) => {
    const { agent, mcp } = await agentWith({ pay }, allowed);
    const refusal = { status: 400, message: "Not today" };
    provider.script(refusal, calling("pay"), refusal);

    const reading = async () => {
      for await (const _ of await ask(agent, { stream }));
    };

    await expect(reading()).rejects.toThrow("Not today");
    expect(provider.requests).toHaveLength(3);
    expect(mcp.calls).toHaveLength(1);
  },
);

test("a request with an Idempotency-Key outlives its connection, and runs once", async () => {
  const { tool, release } = heldTool();
  const { agent, mcp } = await agentWith({ pay: tool }, allowed);
  provider.script(calling("pay"), "Paid once.");
  const headers = { "Idempotency-Key": "order 17" };
  const hangUp = new AbortController();

  const first = ask(agent, {}, { headers, signal: hangUp.signal });
  const outcome = expect(first).rejects.toBeInstanceOf(OpenAI.APIUserAbortError);
  await expect.poll(() => mcp.calls).toHaveLength(1);
  hangUp.abort();
  await outcome;
  release();

  const [second, third] = [await ask(agent, {}, { headers }), await ask(agent, {}, { headers })];
  expect(contentOf(second)).toBe("Paid once.");
  expect(third).toEqual(second);
  expect(mcp.calls).toHaveLength(1);

  const other = { messages: [{ role: "user", content: "Other" }] };
  await expect(ask(agent, other, { headers })).rejects.toMatchObject({ code: "4220101" });
});

test("leaving a stream that has no key stops the turn", async () => {
  provider.script({ text: endless() });

  for await (const _ of await ask(await newAgent(), { stream: true })) break;

  await expect(provider.requests[0].closed).resolves.toBeDefined();
});

// workerd takes a plain close for a client that has finished sending, until a write to it fails.
test("a reset connection stops a turn that has sent nothing yet", async () => {
  provider.script({ end: "stall" });
  const asking = request(`${server.gateway.url}/v1/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${server.api.key}` },
  });

  asking
    .on("error", () => {})
    .end(JSON.stringify({ model: (await newAgent()).name, messages: hi }));
  await expect.poll(() => provider.requests).toHaveLength(1);
  asking.socket.resetAndDestroy();

  await provider.requests[0].closed;
});

test("a completion shows in no list, and a day after its end only its usage is left", async () => {
  const user = await server.gateway.addUser();
  const { name } = await newAgent({ isShared: true });
  const complete = () => client(user.key).chat.completions.create({ model: name, messages: hi });
  const [old, recent] = [await complete(), await complete()].map(({ id }) => id.slice(9));

  const [project] = await user.get("/api/projects");
  expect((await user.get(`/api/projects/${project.id}/conversations`)).items).toEqual([]);

  const run = async (...statement) => (await server.gateway.query(...statement)).flat();
  const yesterday = new Date(Date.now() - 25 * 3_600_000).toISOString();
  await run("update conversations set update_time = ? where owner_id = ?", yesterday, user.userId);
  await run("update turns set finish_time = ? where conversation_id = ?", yesterday, old);

  // Any deletion wakes the janitor.
  const spare = await user.post("/api/projects", { name: "Spare" });
  await user.delete(`/api/projects/${spare.id}`);

  await expect
    .poll(() => run("select id from conversations where owner_id = ?", user.userId))
    .toEqual([recent]);
  expect(await run("select sum(output) from usage where user_id = ?", user.userId)).toEqual([10]);
});
