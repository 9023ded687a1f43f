import { once } from "node:events";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { createChildren } from "../../src/cli/runner/children.ts";
import { newFolder } from "../cli/command.ts";
import { startProxy } from "../client/proxy.ts";
import { approve, calling, fullAccess, requestsOf } from "../turns/fixtures.ts";
import {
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

const { server, provider, connect, addCoder, agentWith } = useRunner();
const numbers = (count) => [...Array(count).keys()].map((number) => `${number} `).join("");

async function start(rules, { url } = server.gateway, name = "laptop") {
  const options = { name, allowFullAccess: true };
  const runner = await startRunner({ url, key: server.api.key }, rules, options);
  onTestFinished(runner.stop);

  return runner;
}

/** Runs a shell script as a runner's child, until it has printed something. */
async function startScript(text) {
  const program = { command: "/bin/sh", args: ["-c", text, process.execPath] };
  const child = createChildren(newFolder(), "no key").start(program, { PATH: process.env.PATH });

  return { ...child, printed: String(await once(child.stdout, "data")) };
}

/** No fake clock reaches the shell that counts its 3 s, so they pass during the other tests. */
let stubbornEnd: Promise<object>;

beforeAll(async () => {
  const child = await startScript("trap '' TERM; echo ready; exec sleep 600");
  const stoppedAt = performance.now();

  void child.stop();
  stubbornEnd = child.exited.then((exit) => ({ ...exit, afterMs: performance.now() - stoppedAt }));
});

test("a lost connection and a killed gateway lose and repeat nothing", async () => {
  const proxy = await startProxy(server.gateway);
  const runner = await start({ agents: { "claude-code": scripted }, mcpServers: { files } }, proxy);
  const agent = await addCoder(kinds.claudeCode);
  const [talking, asking, appending] = [
    await connect(),
    await connect(),
    await connect(fullAccess),
  ];

  const talk = await talking.start(
    agent,
    script(
      ...[{ note: "started" }, { count: [0, 100] }, { await: "cut" }],
      ...[{ count: [100, 200] }, { note: "went on" }, { await: "killed" }],
      ...[{ count: [200, 300] }, { note: "finished" }],
    ),
  );
  await talking.until(() => talking.turn(talk).text === numbers(100));

  proxy.isDown = true;
  proxy.cut();
  runner.touch("cut");
  await expect.poll(() => runner.read("went on")).toBe("x");
  expect(await server.api.get("/api/runners")).toMatchObject([{ state: "offline" }]);

  proxy.isDown = false;
  await talking.until(() => talking.turn(talk).text === numbers(200));

  const ask = await asking.start(agent, script({ write: "approved.txt" }));
  const [request] = await requestsOf(asking, ask);

  provider.script(calling(["append", { path: "called", until: "killed" }]), "Done.");
  const append = await appending.start(await agentWith("files"), "Go");
  await expect.poll(() => runner.read("called")).toBe("x");

  proxy.isDown = true;
  await server.gateway.restart();
  runner.touch("killed");
  await expect.poll(() => runner.read("finished")).toBe("x");

  const talked = await rejoin(server, talking, talk);
  const asked = await rejoin(server, asking, ask);
  const appended = await rejoin(server, appending, append, fullAccess);
  await approve(asked, request);
  proxy.isDown = false;

  expect(await talked.finished(talk)).toMatchObject({ status: "completed", text: numbers(300) });
  expect((await asked.finished(ask)).results).toMatchObject([{ content: "allow_once" }]);
  expect((await appended.finished(append)).results).toMatchObject([
    { content: "Appended to called." },
  ]);
  expect(["started", "approved.txt", "called"].map(runner.read)).toEqual(["x", "x", "x"]);
});

test("a killed runner leaves no process, and its successor resumes the session", async () => {
  const variables = { HOME: newFolder() };
  const [hub, agent] = [await connect(), await addCoder(kinds.codex)];

  async function spawn(workspace?) {
    const runner = await spawnRunner(
      { ...server.gateway, ...server.api },
      { agents: { codex: scriptedProcess } },
      { flags: ["--name=laptop"], variables, workspace },
    );
    onTestFinished(() => runner.stop());

    return runner;
  }

  const first = await spawn();
  const turnId = await hub.start(agent, script({ spawn: true }, { ignoreCancel: true }));
  await hub.until(() => hub.turn(turnId).text);
  const pids = hub.turn(turnId).text.trim().split(" ");
  expect(pids.map(isRunning)).toEqual([true, true]);

  await first.stop("SIGKILL");
  await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);

  const second = await spawn(first.workspace);
  expect(await hub.finished(turnId)).toMatchObject({
    errorCode: "5030130",
    error: expect.stringContaining("The runner laptop has stopped"),
  });
  expect(await tell(hub, agent)).toMatchObject({ prompts: 2, warnings: [] });

  expect((await second.stop()).status).toBe(0);
  expect((await hub.run(agent, "Hi")).error).toContain("is offline: laptop");
});

test("an approved call waits for its runner, and no other runner takes its place", async () => {
  const proxy = await startProxy(server.gateway);
  const own = await start({ mcpServers: { disk: files } }, proxy);
  const agent = await agentWith("disk");
  const hub = await connect();

  provider.script(calling(["append", { path: "approved" }]), "Done.");
  const turnId = await hub.start(agent, "Go");
  const [request] = await requestsOf(hub, turnId);

  const other = await start({ mcpServers: { disk: files } }, server.gateway, "other");
  proxy.isDown = true;
  proxy.cut();
  await approve(hub, request);
  proxy.isDown = false;

  expect((await hub.finished(turnId)).results).toMatchObject([
    { content: "Appended to approved." },
  ]);
  expect([own.read("approved"), other.read("approved")]).toEqual(["x", undefined]);

  await own.stop();
  expect((await hub.run(agent, "Again")).warnings[0]).toContain("is offline: laptop");
});

test("a runner that stays away fails the turn, and stops the agent when it is back", async () => {
  await server.gateway.restart({ AGW_RUNNER_WAIT_SECONDS: "1" });
  const proxy = await startProxy(server.gateway);
  const runner = await start({ agents: { codex: scripted } }, proxy);

  const [hub, agent] = [await connect(), await addCoder(kinds.codex)];
  const { sessionId } = await tell(hub, agent);
  const turnId = await hub.start(agent, script({ say: "Working" }, { awaitCancel: true }));
  await hub.until(() => hub.turn(turnId).text);

  proxy.isDown = true;
  proxy.cut();
  expect((await hub.finished(turnId)).error).toContain("has been away for 1 s");
  expect(runner.read(`cancelled-${sessionId}`)).toBeUndefined();

  proxy.isDown = false;
  await expect.poll(() => runner.read(`cancelled-${sessionId}`)).toBe("x");
});

test("a daemon that has left its group runs on, and its pipes hold up no stop", async () => {
  const options = "{detached: true, stdio: 'inherit'}";
  const child = await startScript(
    `exec "$0" -p "child_process.spawn('sleep', ['600'], ${options}).pid"`,
  );
  const pid = Number(child.printed);
  onTestFinished(() => void process.kill(pid));

  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  await child.stop();
  vi.runAllTimers();

  expect((await child.exited).description).toContain("SIGTERM");
  expect(isRunning(pid)).toBe(true);
});

test("a child that ignores SIGTERM is killed, after 3 s", async () => {
  const { description, afterMs } = await stubbornEnd;

  expect(description).toBe("ended with SIGKILL.");
  expect(afterMs).toBeGreaterThanOrEqual(3000);
});
