// The three real adapters, behind a real runner and gateway, against a mock model on loopback.

import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { newFolder } from "../../cli/command.ts";
import { useGateway } from "../../support/gateway.ts";
import { addAgent, openHub } from "../../support/hub.ts";
import { approve, fullAccess, respond } from "../../turns/fixtures.ts";
import { addCodingAgent, isRunning, kinds, spawnRunner } from "../fixtures.ts";

const server = useGateway();
const apiKey = "sk-mock-0123456789";
const usage = { prompt_tokens: 120, completion_tokens: 7, input_tokens: 120, output_tokens: 7 };

const model = new LLMock({ host: "127.0.0.1", port: 0, auth: { apiKeys: [apiKey] } });
let replies = [];
let requests = [];

// The agents also ask for titles and the like, with no tools.
model.on({ predicate: ({ tools }) => !tools?.length }, { content: "A title" });
model.on({ predicate: () => true }, (request) => {
  requests.push(request);

  return { usage, ...(replies.shift() ?? { content: "Nothing more." }) };
});

function scriptModel(...next) {
  [replies, requests] = [next, []];
}

const calling = (name, values) => ({ toolCalls: [{ name, arguments: JSON.stringify(values) }] });

/** The agents' proxy, so that nothing that they try beside the model leaves this machine. */
const deadEnd = createServer((_, response) => response.writeHead(403).end());

const home = newFolder();
let runner: Awaited<ReturnType<typeof spawnRunner>>;

async function start() {
  const proxy = `http://127.0.0.1:${deadEnd.address().port}`;
  const variables = {
    PATH: `${inject("adapters")}:/usr/bin:/bin`,
    HOME: home,
    ...{ HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ALL_PROXY: proxy, NO_PROXY: "127.0.0.1" },
    ...{
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      PI_OFFLINE: "1",
      npm_config_offline: "true",
    },
  };
  const flags = ["--agent=codex", "--agent=pi", "--allow-full-access", "--allow-providers"];
  const ownLogin = { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: apiKey };

  runner = await spawnRunner(
    { ...server.gateway, key: server.api.key },
    { agents: { "claude-code": { env: ownLogin } } },
    { flags, variables, workspace: runner?.workspace },
  );
}

beforeAll(async () => {
  await model.start();
  await once(deadEnd.listen(0, "127.0.0.1"), "listening");
  await start();
});

afterAll(async () => {
  await runner?.stop();
  await model.stop();
  deadEnd.close();
});

const connect = (settings?) => openHub(server.gateway, server.api, settings);

async function linked(kind, providerType, url = model.url) {
  const endpointOf = () => `${url}/v1`;
  const { modelProviderId } = await addAgent(server.api, { apiKey, endpointOf }, { providerType });

  return addCodingAgent(server.api, kind, { modelProviderId });
}

/** Fails at once if the turn ends without asking. */
async function requestOf(hub, turnId) {
  await hub.until(() => hub.turn(turnId).requests.length > 0 || hub.turn(turnId).status);
  const { requests, error, results } = hub.turn(turnId);

  expect(requests, error ?? JSON.stringify(results)).toHaveLength(1);
  return requests[0];
}

const shells = {
  "Claude Code": (command) => calling("Bash", { command }),
  Codex: (cmd) => calling("exec_command", { cmd }),
  Pi: (command) => calling("bash", { command }),
};

describe.for([
  ["Claude Code", kinds.claudeCode, "Anthropic"],
  ["Codex", kinds.codex, "OpenAIResponses"],
  ["Pi", kinds.pi, "OpenAIChatCompletions"],
])("%s", ([name, kind, providerType]) => {
  test("runs a command, and resumes its session after the runner is killed with all it ran", async () => {
    const [hub, agent] = [await connect(fullAccess), await linked(kind, providerType)];
    scriptModel(shells[name]("echo $((6 * 7))"), { content: "It is 42, Zebedee." });

    const first = await hub.run(agent, "Work it out.");
    expect(first).toMatchObject({ status: "completed", text: "It is 42, Zebedee.", requests: [] });
    expect(first.calls).toMatchObject([{ content: expect.stringContaining("6 * 7") }]);
    expect(first.results).toMatchObject([
      { content: expect.stringContaining("42"), isError: false },
    ]);
    expect(requests[0].model).toMatch(/^model-/);

    scriptModel(shells[name](`sh -c 'echo $$ > pid-${kind}; exec sleep 120'`));

    const second = await hub.start(agent, "Wait.");
    await expect.poll(() => runner.read(`pid-${kind}`)).toMatch(/\d\n/);
    await expect.poll(() => hub.turn(second).calls).toHaveLength(1);

    const pid = Number(runner.read(`pid-${kind}`));
    expect(isRunning(pid)).toBe(true);
    await runner.stop("SIGKILL");
    await expect.poll(() => isRunning(pid)).toBe(false);

    await start();
    expect((await hub.finished(second)).error).toContain("has stopped");

    scriptModel({ content: "Still 42." });
    expect((await hub.run(agent, "Again?")).text).toBe("Still 42.");
    expect(JSON.stringify(requests[0].messages)).toContain("Zebedee");
  });
});

test.for(["Anthropic", "OpenAIResponses"])("Pi also speaks %s", async (providerType) => {
  scriptModel({ content: "Hello." });
  const turn = await (await connect(fullAccess)).run(await linked(kinds.pi, providerType), "Hi");

  expect(turn).toMatchObject({ status: "completed", text: "Hello." });
});

test("Claude Code, on its own login, edits a file after an approval and asks a question", async () => {
  const [hub, agent] = [await connect(), await addCodingAgent(server.api, kinds.claudeCode)];
  const write = (name) =>
    calling("Write", { file_path: join(runner.workspace, name), content: "Hi\n" });

  for (const approved of [true, false]) {
    scriptModel(write(`${approved}.txt`), { content: "Done." });
    const turnId = await hub.start(agent, "Write it.");
    const request = await requestOf(hub, turnId);

    expect(request).toMatchObject({
      source: { toolName: "Write" },
      arguments: { content: "Hi\n" },
    });
    expect(runner.read(`${approved}.txt`)).toBeUndefined();
    await approve(hub, request, { approved });

    expect(await hub.finished(turnId)).toMatchObject({
      status: "completed",
      results: [{ isError: !approved }],
    });
    expect(runner.read(`${approved}.txt`)).toBe(approved ? "Hi\n" : undefined);
  }

  const options = ["Red", "Blue"].map((label) => ({ label, description: label }));
  const questions = [{ question: "Which?", header: "Colour", multiSelect: false, options }];
  scriptModel(calling("AskUserQuestion", { questions }), { content: "Fine." });

  const turnId = await hub.start(agent, "Ask me.");
  await respond(hub, await requestOf(hub, turnId), {
    responseData: { answers: { "Which?": "Mauve" } },
  });

  expect((await hub.finished(turnId)).usage).toMatchObject([{ inputTokenCount: 240 }]);
  expect(JSON.stringify(requests.at(-1).messages)).toContain("Mauve");
});

test("Claude Code sends none of its owner's keys to a linked provider", async () => {
  const path = join(home, ".claude", "settings.json");
  const env = { ANTHROPIC_AUTH_TOKEN: "own-token", ANTHROPIC_CUSTOM_HEADERS: "x-own: own-header" };

  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify({ env, apiKeyHelper: "echo own-key" }));
  onTestFinished(() => rmSync(path));

  const sent = [];
  const endpoint = createServer(({ headers }, response) => {
    sent.push(JSON.stringify(headers));
    response.writeHead(400).end();
  });
  await once(endpoint.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void endpoint.close());

  const url = `http://127.0.0.1:${endpoint.address().port}`;
  const turn = await (await connect()).run(await linked(kinds.claudeCode, "Anthropic", url), "Hi");

  expect(turn.status).toBe("failed");
  expect(sent.join()).toContain(apiKey);
  expect(sent.join()).not.toContain("own-");
});

test("Codex edits a file only after an approval", async () => {
  const [hub, agent] = [await connect(), await linked(kinds.codex, "OpenAIResponses")];

  for (const approved of [true, false]) {
    const name = `codex-${approved}.txt`;
    const patch = `*** Begin Patch\n*** Add File: ${name}\n+Hi\n*** End Patch`;
    scriptModel(shells.Codex(`apply_patch <<'EOF'\n${patch}\nEOF`), { content: "Done." });

    const turnId = await hub.start(agent, "Write it.");
    const request = await requestOf(hub, turnId);

    expect(JSON.stringify(request.arguments)).toContain(name);
    expect(runner.read(name)).toBeUndefined();
    await approve(hub, request, { approved });

    const turn = await hub.finished(turnId);
    expect(turn.status).toBe("completed");
    expect(runner.read(name)).toBe(approved ? "Hi\n" : undefined);
  }
});

test("Codex, with no login, says how to sign it in", async () => {
  const turn = await (await connect()).run(await addCodingAgent(server.api, kinds.codex), "Hi");

  expect(turn).toMatchObject({
    errorCode: "5020016",
    error: expect.stringContaining("codex login"),
  });
});
