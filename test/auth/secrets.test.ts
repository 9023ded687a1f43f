import { randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { bearer, remoteAgentBody, startRemote } from "../a2a/remote-server.ts";
import * as runners from "../runner/fixtures.ts";
import { createCaller } from "../support/api.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { adminPassword } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { startMcpServer } from "../support/mcp-server.ts";
import { calling } from "../turns/fixtures.ts";
import { newBrowser, newDesktopProof } from "./browser.ts";
import { addKey, embed } from "./fixtures.ts";
import { gateway, octocat, rootSecret, scripted, useSignIn } from "./sign-in-fixtures.ts";
import { isRead, sweep } from "./sweep.ts";
import { listingsOf, runBy, waysIn } from "./ways-in.ts";

useSignIn();

const provider = useFakeProvider();

/** What users have given the gateway, which must never come out again. */
const given = [rootSecret, adminPassword];

/** What the gateway has made, which it shows once. */
const issued = [];

const keep = (list, secret = `secret-${randomUUID()}`) => list[list.push(secret) - 1];

function recordAnswers() {
  const answers = [];
  const realFetch = fetch;

  const spy = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, request) => {
    const response = await realFetch(url, request);

    if (String(url).startsWith(`${gateway.url}/`)) {
      answers.push(JSON.stringify([...response.headers]) + (await response.clone().text()));
    }

    return response;
  });
  onTestFinished(() => spy.mockRestore());

  return answers;
}

async function signInEveryWay() {
  const [admin, web, desktop] = [await gateway.signIn(), newBrowser(gateway), newBrowser(gateway)];
  await web.signIn("oidc");

  scripted.script.claims = octocat;
  const { codeVerifier, query } = newDesktopProof();
  const code = new URL(await desktop.signIn("github", query)).searchParams.get("code");
  const { token } = await desktop.post("/api/auth/desktop/exchange", { code, codeVerifier });

  scripted.script.claims = { sub: "eve", aud: "another-client" };
  await newBrowser(gateway).signIn("oidc");
  await desktop.send("POST", "/api/auth/login", { password: keep(given) });

  const loginTokens = [admin, web].map((it) => /agw\.session=([^;]+)/.exec(it.cookieHeader())[1]);
  issued.push(...loginTokens, code, token);
  given.push(codeVerifier, ...scripted.secrets);

  return { admin, web, desktop: createCaller(gateway, { key: token }) };
}

/** A shared agent with a secret wherever one can be put, and whose second server repeats its own. */
async function configure(api) {
  const [orders, broken] = [
    await startMcpServer({ orders: { run: () => "none" } }),
    await startMcpServer({}),
  ];
  onTestFinished(() => Promise.all([orders.stop(), broken.stop()]));
  broken.intercept = ({ headers }, response) =>
    response.writeHead(401).end(`Bad ${headers.authorization}`);

  const mcpToolServerIds = [];
  for (const { url } of [orders, broken]) {
    const headers = { authorization: `Bearer ${keep(given)}` };
    const { id } = await api.post("/api/mcp-tool-servers", {
      name: randomUUID(),
      transportType: "http",
      url,
      headers,
    });

    await api.send("POST", "/api/mcp-tool-servers/connect", { mcpToolServerId: id });
    mcpToolServerIds.push(id);
  }

  keep(given, provider.apiKey);
  const project = await api.post("/api/projects", {
    name: "shop",
    environmentVariables: { A: keep(given) },
  });
  const agent = await addAgent(api, provider, {
    isShared: true,
    toolPolicies: { orders: "allow" },
    mcpToolServerIds,
    environmentVariables: { B: keep(given) },
    provider: { headers: { "x-gateway-key": keep(given) } },
  });

  return { agent, project, orders };
}

/** An agent on an A2A server, which fails each task and repeats its key. */
async function addRemoteAgent(api) {
  const key = keep(given);
  const { url } = await startRemote(
    ({ begin, status }) => {
      begin();
      status("failed", `Unknown key ${key}`);
    },
    { key },
  );

  return api.post("/api/agents", remoteAgentBody({ cardUrl: url, credentials: bearer(url, key) }));
}

/** An agent on a runner, and a prompt at which it repeats its provider's secrets in every way. */
async function addRunnerAgent(api) {
  const rules = { agents: { "claude-code": runners.scripted } };
  const options = { allowProviders: true };
  const runner = await runners.startRunner({ url: gateway.url, key: api.key }, rules, options);
  onTestFinished(() => runner.stop());

  const { modelProviderId } = await addAgent(api, provider, {
    providerType: "Anthropic",
    provider: { authConfigs: [{ apiKey: keep(given) }], headers: { "x-key": keep(given) } },
  });
  const coder = await runners.addCodingAgent(api, runners.kinds.claudeCode, { modelProviderId });

  return { runner, coder, blab: runners.script({ blab: true }) };
}

async function storedBytes(tables) {
  const entries = await readdir(gateway.dataFolder, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());

  // An object that falls asleep removes its journal between the listing and the reading.
  const contents = files.map(({ parentPath, name }) =>
    readFile(join(parentPath, name), "latin1").catch(() => ""),
  );

  // A libSQL server keeps its files elsewhere.
  const run = gateway.driver();
  const rows = await run(tables.map((table) => ({ sql: `select * from ${table}`, params: [] })));

  return [...(await Promise.all(contents)), JSON.stringify(rows)];
}

/** Also as a URL, base64 or hex would spell it. */
function countIn(texts, secret) {
  const bytes = Buffer.from(secret);
  const forms = [
    secret,
    encodeURIComponent(secret),
    bytes.toString("base64url"),
    bytes.toString("hex"),
  ];

  return texts.filter((text) => forms.some((form) => text.includes(form))).length;
}

test("no secret of a full run is logged, stored or answered, but a new one in the answer that issues it", async () => {
  const answers = recordAnswers();
  const { admin, web, desktop } = await signInEveryWay();
  const backend = await addKey(gateway, admin);
  const { agent, project, orders } = await configure(backend);
  const customer = await embed(gateway, backend, [agent]);
  issued.push(backend.key, customer.key);

  const hubs = [await openHub(gateway, backend, { projectId: project.id })];
  for (const caller of [web, desktop, customer]) hubs.push(await openHub(gateway, caller));

  const turnIds = [];
  for (const hub of hubs) {
    provider.script(calling("orders"), "All is well.");
    turnIds.push((await hub.run(agent, "My orders?")).id);
  }
  expect(orders.calls).toHaveLength(hubs.length);

  // The fake provider repeats a wrong key in its refusal, as real ones do.
  const authConfigs = [{ apiKey: keep(given) }];
  const refused = await addAgent(backend, provider, { provider: { authConfigs } });
  expect(await hubs[0].run(refused, "Hi")).toMatchObject({
    error: expect.stringContaining("Incorrect API key"),
  });

  const remote = await addRemoteAgent(backend);
  const { runner, coder, blab } = await addRunnerAgent(backend);
  expect(await hubs[0].run(coder, blab)).toMatchObject({
    text: expect.stringContaining("ANTHROPIC_API_KEY"),
    errorCode: "5020017",
  });

  for (const way of waysIn) {
    const run = (caller, target) => runBy(way, gateway, caller, target, "My orders?");

    for (const caller of [desktop, customer]) {
      provider.script(calling("orders"), "All is well.");
      expect(await run(caller, agent)).toContain("All is well.");
    }
    expect(await run(backend, refused)).toContain("Incorrect API key");
    expect(await run(backend, remote)).toContain("Unknown key");
    expect(await runBy(way, gateway, backend, coder, blab)).toContain("claude-code failed");
    expect(await run({ key: keep(given) }, agent)).toContain("4010003");
  }
  for (const caller of [backend, customer]) await listingsOf(gateway, caller, agent);

  await backend.send("POST", "/api/agents", {
    name: 7,
    environmentVariables: { "=": keep(given) },
  });
  await backend.raw("POST", "/api/providers", { body: `{"apiKey": ${keep(given)}}` });
  await createCaller(gateway, { key: keep(given) }).send("GET", "/api/agents");
  await customer.raw("GET", `/api/hubs/exec?access_token=${customer.key}`);

  const lists = ["providers", "mcp-tool-servers", "agents", "projects"].map(async (resource) => [
    resource,
    (await backend.get(`/api/${resource}`)).map(({ id }) => id),
  ]);
  const { snapshot, tables } = await backend.post("/api/backup/snapshot");
  const values = {
    ...Object.fromEntries(await Promise.all(lists)),
    agentId: [agent.id],
    projectId: [project.id],
    conversationId: [hubs[0].conversationId],
    turnId: turnIds.slice(0, 1),
    ownerId: ["1001"],
    snapshot: [snapshot],
    table: tables,
  };
  await sweep(admin, values, isRead);

  await admin.put("/api/auth/password", {
    currentPassword: adminPassword,
    newPassword: keep(given),
  });
  await backend.put("/api/users", { id: customer.userId, isDisabled: true });
  await expect.poll(() => gateway.logs.join()).toContain("user-disabled");

  const stored = await storedBytes(values.table);
  const pushed = hubs.map(({ messages }) => JSON.stringify(messages));
  const sentToModel = provider.requests.map(({ body }) => JSON.stringify(body));
  const neverHolds = [...gateway.logs, runner.output(), ...stored, ...pushed, ...sentToModel];

  // The search does find what is there.
  for (const texts of [stored, pushed, answers])
    expect(countIn(texts, "All is well.")).toBeGreaterThan(0);
  expect(countIn(answers, "token_hash")).toBeGreaterThan(0);
  expect(countIn(stored, "pbkdf2-sha256$")).toBeGreaterThan(0);

  // A password can be guessed from its hash, at leisure.
  expect(countIn(answers, "pbkdf2-sha256$")).toBe(0);

  expect([...given, ...issued].filter((secret) => countIn(neverHolds, secret) > 0)).toEqual([]);
  expect(given.filter((secret) => countIn(answers, secret) > 0)).toEqual([]);
  expect(issued.map((secret) => countIn(answers, secret))).toEqual(issued.map(() => 1));
});
