// biome-ignore-all lint/suspicious/noTemplateCurlyInString: a file refers to variables in this way
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { startRemote } from "../a2a/remote-server.ts";
import { skillForm } from "../skills/archives.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { agw, newFolder, reaching, startAgw, untilTestEnds } from "./command.ts";
import { inTerminal, keys } from "./terminal.ts";

const server = useGateway();
const provider = useFakeProvider();

const sample = () => `providers:
  Fake/EU:
    type: OpenAIChatCompletions
    endpoint: ${provider.endpointOf("OpenAIChatCompletions")}/
    apiKey: \${KEY}
    headers:
      X-Team: team \${TEAM}
    models:
      org/large: { maxContextWindowTokens: 64000, maxOutputTokens: 4000, inputPrice: 2.5 }
      small:
mcpServers:
  orders:
    url: ${provider.url}/mcp?token=\${TEAM}
    enabled: false
  files: { transport: stdio }
agents:
  reviewer:
    model: Fake/EU/org/large
    description: "Odd \\e \\u009b signs"
    systemPrompt: |
      Review \${THIS} café.
      Be brief.
    maxSteps: 7
    tools: [todo, { name: Ask_User_Question, options: { depth: 1 } }]
    mcpServers: [orders]
    skills: [greet]
    toolPolicies: { pay: off }
  grader:
    model: Fake/EU/small
    enabled: false
    responseSchema: { type: object, properties: { grade: { type: integer } } }
  coder:
    kind: codex
    extra: { sandbox: true }
projects:
  Help desk:
    retentionDays: 30
    additionalDirectories: [/srv]
    environmentVariables: { REGION: "\${TEAM}" }
`;

/** A user of their own, who has only a skill. */
async function newTenant() {
  const api = await server.gateway.addUser();
  await api.post("/api/skills", skillForm());

  const cwd = newFolder();
  const env = reaching({ ...server, api });
  const secrets = { KEY: provider.apiKey, TEAM: "s3cret" };

  const tenant = {
    api,
    surroundings: { cwd, env },
    run: (words, variables = {}) => agw(words, { cwd, env: { ...env, ...variables } }),
    exported: async (...flags) => (await tenant.run(["export", ...flags])).stdout,

    apply(text, flags = [], variables = secrets) {
      writeFileSync(join(cwd, "agw.yaml"), text);

      return tenant.run(["apply", "agw.yaml", ...flags], variables);
    },
  };

  return tenant;
}

const unchanged = { status: 0, stdout: expect.stringMatching(/^No changes/), stderr: "" };

test("a file makes working agents, a second apply changes nothing, and an export makes a copy", async () => {
  const [first, second] = await Promise.all([newTenant(), newTenant()]);

  const { stdout } = await first.apply(sample());
  expect(stdout).toMatch(/\+ provider Fake\/EU\n.*Applied: 7 created, 0 changed, 0 deleted/s);

  await first.run(["run", "reviewer", "Hi"]);
  expect(provider.requests[0]).toMatchObject({
    model: "org/large",
    system: expect.stringContaining("Review ${THIS} café.\nBe brief."),
    headers: { "x-team": "team s3cret" },
  });

  expect(
    await first.apply(`\uFEFF${sample().replaceAll("\n", " \r\n").replaceAll(". \r", ".\r")}`),
  ).toEqual(unchanged);

  const [yaml, json] = await Promise.all([first.exported(), first.exported("--json")]);
  expect(stdout + yaml).not.toMatch(/s3cret|sk-fake|\*\*\*|[^\P{Cc}\n]/u);
  expect(parse(yaml)).toEqual(JSON.parse(json));
  expect(parse(yaml).providers["Fake/EU"].models["org/large"]).toEqual({
    maxContextWindowTokens: 64000,
    maxOutputTokens: 4000,
    inputPrice: 2.5,
  });

  const [same, copied] = await Promise.all([
    first.apply(yaml, ["--prune"], {}),
    second.apply(json, [], {
      PROVIDER_FAKE_EU_API_KEY: provider.apiKey,
      PROVIDER_FAKE_EU_X_TEAM: "other",
      MCP_ORDERS_URL: `${provider.url}/mcp?token=other`,
      PROJECT_HELP_DESK_REGION: "other",
    }),
  ]);
  expect(same).toEqual(unchanged);
  expect(copied).toMatchObject({ status: 0 });
  expect(await second.exported()).toBe(yaml);
});

test("what a file leaves out stays, until --prune is given and confirmed", async () => {
  const tenant = await newTenant();
  await tenant.apply(sample());
  const less = `providers: { Fake/EU: { apiKey: "\${KEY}", models: [small] } }
agents: { reviewer: { model: Fake/EU/small }, coder: { kind: codex, description: Codes } }`;

  expect((await tenant.apply(less, [], { KEY: "sk-new" })).stdout).toMatch(
    /apiKey: replaced from KEY\n.*model: Fake\/EU\/org\/large → Fake\/EU\/small\n.*3 changed, 0 deleted/s,
  );
  expect(await tenant.apply(less, ["--prune"], {})).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(
      /X-Team: removed.*maxSteps: 7 → none.*- agent grader\n- model Fake\/EU\/org\/large/s,
    ),
    stderr: expect.stringContaining("--prune needs --yes"),
  });
  expect(await tenant.api.get("/api/agents/paged")).toMatchObject({ total: 3 });

  const terminal = inTerminal(["apply", "agw.yaml", "--prune"], tenant.surroundings);
  await terminal.shows("Apply this plan?");
  terminal.type(keys.up + keys.enter);
  expect(await terminal.ended).toBe(0);

  const after = parse(await tenant.exported());
  expect(after.agents).toEqual(parse(less).agents);
  expect(Object.keys(after.providers["Fake/EU"].models)).toEqual(["small"]);
  expect(Object.keys({ ...after.mcpServers, ...after.projects })).toEqual([
    "files",
    "orders",
    "Help desk",
  ]);
});

test("a changed header reaches the provider, and no stored secret follows a new address", async () => {
  const tenant = await newTenant();
  await tenant.apply(sample());

  await tenant.apply(sample().replace("?token=${TEAM}", "?token=s3cret"), [], { TEAM: "rotated" });
  await tenant.run(["run", "reviewer", "Hi"]);
  expect(provider.requests[0].headers["x-team"]).toBe("team rotated");

  const moved = await tenant.apply(`providers:\n  Fake/EU:\n    endpoint: ${provider.url}/other`);
  expect(moved.stderr).toContain("agw.yaml:2: providers.Fake/EU.apiKey: must be given again");
});

test("a remote agent is applied with its credentials, and exported without them", async () => {
  const { url } = await startRemote(() => {}, { key: "s3cret" });
  const tenant = await newTenant();
  const entry = (value) => ({
    kind: "a2a",
    cardUrl: `${url}/`,
    credentials: { [url]: { Authorization: value } },
  });
  const file = JSON.stringify({ agents: { far: entry("Bearer ${TEAM}") } }, null, "\t");

  expect(await tenant.apply(file)).toMatchObject({ status: 0 });
  expect(await tenant.apply(file)).toEqual(unchanged);
  expect(parse(await tenant.exported()).agents.far).toEqual(entry("${AGENT_FAR_AUTHORIZATION}"));
});

test("every mistake is named with its line, and a dry run or a mistake changes nothing", async () => {
  const cases = [
    ["maxSteps: 7", "maxStep: 7", /^agw.yaml:23: agents.reviewer.maxStep: is unknown.*maxSteps/],
    ["maxSteps: 7", "maxSteps: many", /^agw.yaml:23: .*must be a number/],
    ["    maxSteps: 7", "\tmaxSteps: 7", /^agw.yaml:23: /],
    ["  grader:", "  reviewer:", /^agw.yaml:28: reviewer appears twice/],
    ["${KEY}", "sk-literal", /^agw.yaml:5: .*must name a variable(?!.*sk-literal)/],
    [
      /\[orders\]|EU\/small/g,
      (text) => text.replace(/(s|ll)\b/, ""),
      /^agw.yaml:25: .*no order\..*\nagw.yaml:29: .*no Fake\/EU\/sma\./,
    ],
  ];
  const tenant = await newTenant();

  const results = await Promise.all(
    cases.map(([from, to]) => {
      const cwd = newFolder();
      writeFileSync(join(cwd, "agw.yaml"), sample().replace(from, to));

      return agw(["apply", "agw.yaml"], {
        cwd,
        env: { ...tenant.surroundings.env, KEY: "k", TEAM: "t" },
      });
    }),
  );

  expect(results).toEqual(
    cases.map(([, , message]) => ({
      status: 1,
      stdout: "",
      stderr: expect.stringMatching(message),
    })),
  );
  expect((await tenant.apply(sample(), ["--dry-run"])).stdout).toContain("+ agent reviewer");
  expect(await tenant.api.get("/api/providers")).toEqual([]);
});

test("a refusal by the gateway names the line too, and the next apply goes on from there", async () => {
  const tenant = await newTenant();

  expect(await tenant.apply(sample().replace("maxSteps: 7", "maxSteps: 7000"))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^agw.yaml:23: agents.reviewer.maxSteps: .*1000/),
  });
  expect((await tenant.apply(sample())).stdout).toMatch(/^Plan.*\n\+ agent reviewer\n.*0 changed/s);
});

test("a failure half-way tells what became of each step, and deletes nothing", async () => {
  const tenant = await newTenant();
  await tenant.api.post("/api/projects", { name: "old" });
  const file =
    "mcpServers: { files: { transport: stdio } }\nagents: { coder: { kind: codex, maxSteps: 5 } }\nprojects: {}";

  const { stderr } = await tenant.apply(file, ["--prune", "--yes"]);

  expect(stderr.split("\n").slice(1, 6)).toEqual([
    "Applied:",
    "  + MCP server files",
    "Not applied:",
    "  + agent coder",
    expect.stringContaining("  - project old"),
  ]);
  expect(await tenant.api.get("/api/projects")).toHaveLength(3);
});

test("Ctrl-C lets begun saves finish, and tells exactly what was applied", async () => {
  const tenant = await newTenant();
  const names = Array.from({ length: 300 }, (_, number) => `desk-${number}`);
  const input = JSON.stringify({ projects: Object.fromEntries(names.map((name) => [name, {}])) });
  const stored = async () =>
    (await tenant.api.get("/api/projects")).filter(({ name }) => names.includes(name));

  const run = untilTestEnds(startAgw(["apply", "-"], { ...tenant.surroundings, input }));
  await expect.poll(stored, { interval: 5 }).not.toEqual([]);
  run.child.kill("SIGINT");

  const { status, stderr } = await run.ended;
  const [applied, notApplied] = stderr.split("Not applied:").map((text) => text.match(/desk-\d+/g));

  expect(status).toBe(130);
  expect(applied.toSorted()).toEqual((await stored()).map(({ name }) => name).toSorted());
  expect([...applied, ...notApplied]).toEqual(names);
});

test("an edit that is made while the plan waits for consent is not overwritten", async () => {
  const tenant = await newTenant();
  const path = `/api/projects/${(await tenant.api.post("/api/projects", { name: "desk" })).id}`;
  await tenant.apply("projects: { desk: { retentionDays: 9 } }", ["--dry-run"]);

  const terminal = inTerminal(["apply", "agw.yaml"], tenant.surroundings);
  await terminal.shows("Apply this plan?");
  await tenant.api.put(path, { name: "desk", description: "Theirs" });
  terminal.type(keys.up + keys.enter);

  expect(await terminal.ended).toBe(1);
  expect(terminal.raw).toContain("has been changed meanwhile");
  expect(await tenant.api.get(path)).toMatchObject({ description: "Theirs", retentionDays: null });
});

test("the refusal of one model names that model's line", async () => {
  const file = sample().replace("small:", "small: { maxContextWindowTokens: 2000 }");

  expect((await (await newTenant()).apply(file)).stderr).toMatch(
    /^agw.yaml:10: providers.Fake\/EU.models.small.maxOutputTokens: must be below.*\nApplied in part:\n {2}\+ provider Fake/,
  );
});

test("two providers of one model do not undo each other's changes to it", async () => {
  const tenant = await newTenant();
  const providerWith = (model) => ({
    type: "Anthropic",
    endpoint: provider.url,
    apiKey: "${KEY}",
    models: { model },
  });
  const fileWith = (model) =>
    JSON.stringify({ providers: { one: providerWith(model), two: providerWith({}) } });
  const limited = fileWith({ maxOutputTokens: 100, description: "Short" });

  await tenant.apply(fileWith({}));
  await tenant.apply(limited);

  expect(await tenant.api.get("/api/models")).toMatchObject([{ maxOutputTokens: 100 }]);
  expect(await tenant.apply(limited, ["--prune"])).toEqual(unchanged);
});
