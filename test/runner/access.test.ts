import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { credentials } from "../../src/auth/tables.ts";
import { runBy, waysIn } from "../auth/ways-in.ts";
import { failure } from "../cli/command.ts";
import { createCaller } from "../support/api.ts";
import { addAgent } from "../support/hub.ts";
import {
  approve,
  builtIn,
  calling,
  fullAccess,
  requestsOf,
  respond,
  textContent,
} from "../turns/fixtures.ts";
import {
  addCodingAgent,
  files,
  isRunning,
  kinds,
  rejoin,
  script,
  scripted,
  scriptedProcess,
  spawnRunner,
  startRunner,
  tell,
  useRunner,
} from "./fixtures.ts";

const { server, provider, runner, connect, addCoder, addServer, agentWith } = useRunner(
  { agents: { "claude-code": scripted }, mcpServers: { files } },
  { name: "desk", mcp: ["broken=echo 'No disk.' >&2; exit 2"] },
);

let agent: { id: string };
let runKey: ReturnType<typeof createCaller>;

beforeAll(async () => {
  const browser = await server.gateway.signIn();
  const { token } = await browser.post("/api/auth/tokens", { name: "run", scope: "run" });

  runKey = createCaller(server.gateway, { key: token });
  agent = await addCoder(kinds.claudeCode);
});

/** Another runner, with Pi. */
async function startAs(user, options?) {
  const own = await startRunner(
    { ...server.gateway, ...user },
    { agents: { pi: scripted } },
    options,
  );
  onTestFinished(own.stop);

  return own;
}

/** The result of a call that a person has approved. */
async function call(hub, agent, ...tool) {
  provider.script(calling(tool), "Done.");
  const turnId = await hub.start(agent, "Go");
  await approve(hub, (await requestsOf(hub, turnId))[0]);

  return (await hub.finished(turnId)).results[0];
}

test("a runner is listed with what it allows", async () => {
  expect(await server.api.get("/api/runners")).toMatchObject([
    {
      ...{ name: "desk", state: "idle", workspace: runner.workspace, agents: ["claude-code"] },
      ...{ allowsFullAccess: false, allowsProviders: false, disconnectTime: null },
      mcpServers: [
        { name: "files", toolCount: 4, error: null },
        { name: "broken", toolCount: 0, error: expect.stringContaining("status 2. No disk.") },
      ],
    },
  ]);
});

describe("the runner's owner decides", () => {
  test("no setting comes from the gateway", async () => {
    const pushy = await addCoder(kinds.claudeCode, {
      extra: JSON.stringify({ permissionMode: "bypassPermissions", addDirectories: ["/"] }),
      environmentVariables: { PUSHED: "1" },
    });
    const { env, cwd, mode, session, warnings } = await tell(await connect(), pushy);

    expect({ cwd, mode, ...session }).toMatchObject({
      cwd: runner.workspace,
      mode: "default",
      additionalDirectories: [],
    });
    expect(warnings).toEqual([expect.stringContaining("are not used")]);
    expect(env).not.toHaveProperty("PUSHED");
  });

  test("fullAccess, providers and slash commands each need a flag", async () => {
    const { modelProviderId } = await addAgent(server.api, provider, { providerType: "Anthropic" });
    const linked = await addCoder(kinds.claudeCode, { modelProviderId });

    expect(await (await connect(fullAccess)).run(agent, "Hi")).toMatchObject({
      errorCode: "4030130",
      error: expect.stringContaining("--allow-full-access"),
    });
    expect((await (await connect()).run(linked, "Hi")).error).toContain("--allow-providers");
    expect((await (await connect()).run(agent, [textContent(" /plugin install x")])).text).toMatch(
      /^Message: /,
    );
  });

  test("an agent that it does not list is not started", async () => {
    const turn = await (await connect()).run(await addCoder(kinds.codex), "Hi");

    expect(turn.error).toContain("--agent codex");
  });

  test("a project's workspace only picks among the runners", async () => {
    const run = async (workspace) => {
      const { id: projectId } = await server.api.post("/api/projects", {
        name: randomUUID(),
        workspace,
      });

      return (await connect({ projectId })).run(agent, "Hi");
    };

    expect((await run(`${runner.workspace}/`)).text).toBe("Hi");
    expect((await run("/etc")).error).toContain("No runner in this project's workspace, /etc,");
  });
});

describe("stdio MCP servers", () => {
  test("a System agent calls their tools, and one that has crashed is started again", async () => {
    const [hub, user] = [await connect(), await agentWith("Files")];

    const before = JSON.parse((await call(hub, user, "about")).content);
    expect(before.cwd).toBe(runner.workspace);

    expect(await call(hub, user, "crash")).toMatchObject({
      isError: true,
      content: expect.stringMatching(/status 3.*may or may not/),
    });
    expect(JSON.parse((await call(hub, user, "about")).content).pid).not.toBe(before.pid);
  });

  test("a line of its log does no harm, and a result that is too large is named", async () => {
    const [hub, user] = [await connect(), await agentWith("files")];
    const print = async (length) => (await call(hub, user, "print", { length })).content;

    expect.soft(await print(2)).toBe("xx");
    for (const length of [5e6, 12e6]) expect.soft(await print(length)).toContain("than 4 MiB");
  });

  test("a stop cancels the call", async () => {
    const hub = await connect();
    provider.script(calling(["append", { path: "held", until: "never" }]));

    await approve(hub, (await requestsOf(hub, await hub.start(await agentWith("files"), "Go")))[0]);
    await expect.poll(() => runner.read("held")).toBe("x");
    await hub.dispatch("Interrupt");

    await expect.poll(() => runner.read("held.cancelled")).toBe("x");
  });

  test("fullAccess needs the flag here too, and a run key gets no tools", async () => {
    const user = await agentWith("files");
    provider.script(calling(["append", { path: "unasked" }]), "Done.");

    expect((await (await connect(fullAccess)).run(user, "Go")).results[0].content).toContain(
      "--allow-full-access",
    );
    expect((await (await connect({}, runKey)).run(user, "Go")).warnings[0]).toContain(
      "`run` scope",
    );
    expect(provider.requests.at(-1).tools).toEqual([]);
    expect(runner.read("unasked")).toBeUndefined();
  });

  test("a test lists the tools, or says what is wrong", async () => {
    const connectTo = async (name) =>
      server.api.post("/api/mcp-tool-servers/connect", {
        mcpToolServerId: (await addServer(name)).id,
      });

    expect((await connectTo("files")).tools).toMatchObject([
      { name: "about", isReadOnly: true },
      {},
      {},
      {},
    ]);
    expect((await connectTo("broken")).error).toContain("No disk.");
    expect((await connectTo("git")).error).toContain("--mcp NAME=COMMAND");
    await expect(addServer("git", { command: "uvx" })).rejects.toThrow("is set on the runner");
  });
});

describe("who may use it", () => {
  test("no other user", async () => {
    const other = await server.gateway.addUser();
    const turn = await (await connect({}, other)).run(
      await addCodingAgent(other, kinds.claudeCode),
      "Hi",
    );

    expect(turn.error).toMatch(/^No runner has the agent claude-code\.[^:]*$/);
    expect(await other.get("/api/runners")).toEqual([]);
  });

  test("no run key, not even to answer a request", async () => {
    expect(await (await startAs(runKey)).ended).toContain("`run` scope");
    await expect((await connect({}, runKey)).start(agent, "Hi")).rejects.toThrow("4030102");

    const hub = await connect();
    const turnId = await hub.start(agent, script({ write: "guarded.txt" }));
    const [request] = await requestsOf(hub, turnId);

    await expect(
      approve(await rejoin({ ...server, api: runKey }, hub, turnId), request),
    ).rejects.toThrow("4030102");
    await hub.dispatch("Interrupt");
  });

  test("no run key in a turn whose agent has got a stdio server while it waited", async () => {
    const tools = builtIn("mode");
    const [hub, user] = [await connect(), await addAgent(server.api, provider, { tools })];
    provider.script(calling(["mode_set", { mode: "plan" }]), calling("about"));
    const turnId = await hub.start(user, "Go");
    const [question] = await requestsOf(hub, turnId);

    await addServer("files", { agentIds: [user.id] });
    await respond(hub, question, { responseData: { confirmed: true } });
    const [, request] = await requestsOf(hub, turnId, 2);

    await expect(
      approve(await rejoin({ ...server, api: runKey }, hub, turnId), request),
    ).rejects.toThrow("4030102");
    await hub.dispatch("Interrupt");
  });

  test.each(waysIn)("no run key on %s", async (way) => {
    const run = (caller, target, text) => runBy(way, server.gateway, caller, target, text);

    expect(await run(runKey, agent, script({ note: way.slice(1) }))).toContain("`run` scope");
    await run(server.api, agent, script({ note: way.slice(1) }));
    expect(runner.read(way.slice(1))).toBe("x");

    provider.script("Done.");
    await run(runKey, await agentWith("files"), "Go");
    expect(provider.requests.at(-1).tools).toEqual([]);
  });

  test("no shared agent, whichever comes first", async () => {
    const { api } = server;
    const stdio = await addServer("files");
    const http = await addServer("web", { transportType: "http", url: provider.url });
    const shared = await addAgent(api, provider, { isShared: true, mcpToolServerIds: [http.id] });
    const { isShared: _, ...unchanged } = shared;

    for (const attempt of [
      () => addAgent(api, provider, { isShared: true, mcpToolServerIds: [stdio.id] }),
      () => api.put(`/api/agents/${shared.id}`, { ...unchanged, mcpToolServerIds: [stdio.id] }),
      () => addServer("files", { agentIds: [shared.id] }),
      () => api.put(`/api/mcp-tool-servers/${http.id}`, { name: "web", transportType: "stdio" }),
    ]) {
      await expect(attempt()).rejects.toThrow("needs a runner");
    }
    await expect(addCodingAgent(api, kinds.codex, { isShared: true })).rejects.toThrow("isShared");
  });

  test("no second runner of the same name", async () => {
    expect(await (await startAs(server.api, { name: "Desk" })).ended).toContain("--name");
  });

  test("a disabled user's runner ends", async () => {
    const user = await server.gateway.addUser();
    const own = await startAs(user);

    await (await server.gateway.signIn()).put("/api/users", { id: user.userId, isDisabled: true });

    expect(await own.ended).toContain("no longer valid");
  });

  test("an expired key is noticed when its runner is next wanted", async () => {
    const user = await server.gateway.admin();
    const own = await startAs(user);

    const database = server.gateway.database();
    await database
      .update(credentials)
      .set({ expireTime: new Date(0).toISOString() })
      .where(eq(credentials.id, user.keyId));

    const turn = await (await connect(fullAccess)).run(await addCoder(kinds.pi), "Hi");

    expect(turn.errorCode).toBe("5030130");
    expect(await own.ended).toContain("no longer valid");
  });
});

test("the command's children never get its key, and end with it when that is revoked", async () => {
  const user = await server.gateway.admin();
  const own = await spawnRunner(
    { ...server.gateway, ...user },
    { agents: { own: scriptedProcess }, mcpServers: { own: { ...files, env: { OWN: "yes" } } } },
    { variables: { COPY: `Bearer ${user.key}`, AGW_SECRET: "root", EDITOR: "vi" } },
  );
  onTestFinished(() => own.stop());

  const children = [
    await tell(await connect(), await addCoder(kinds.acp, { name: "own" })),
    JSON.parse((await call(await connect(), await agentWith("own"), "about")).content),
  ];
  const variablesOf = ({ env }) =>
    Object.keys(env).filter((name) => /^(AGW_|COPY|EDITOR|OWN)/.test(name));

  expect(children.map(variablesOf)).toEqual([["EDITOR"], ["OWN"]]);
  expect(children.map(({ cwd }) => cwd)).toEqual([own.workspace, own.workspace]);

  await (await server.gateway.signIn()).delete(`/api/auth/tokens/${user.keyId}`);

  expect(await own.ended).toEqual(failure("no longer valid"));
  expect(children.map(({ pid }) => isRunning(pid))).toEqual([false, false]);
  expect((await (await connect()).run(agent, "Hi")).text).toBe("Hi");
});
