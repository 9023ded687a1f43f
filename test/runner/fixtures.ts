import { execFileSync } from "node:child_process";
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { readRules } from "../../src/cli/runner/rules.ts";
import { workForGateway } from "../../src/cli/runner/runner.ts";
import { sealsOf } from "../../src/cli/runner/seals.ts";
import { newFolder, startAgw } from "../cli/command.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { script, testChildren } from "./children.ts";

export { answering, files, script, scripted, scriptedProcess } from "./children.ts";

export const kinds = { claudeCode: 1, codex: 2, pi: 3, acp: 5 };

/** A gateway and a provider for one file, and with `rules` a runner too. */
export function useRunner(rules?, options?) {
  const server = useGateway();
  const provider = useFakeProvider();
  const runner = {};

  if (rules) {
    beforeAll(async () => {
      const started = await startRunner({ ...server.gateway, ...server.api }, rules, options);
      Object.assign(runner, started);
    });
    afterAll(() => runner.stop?.());
  }

  const addServer = (name, fields = {}) =>
    server.api.post("/api/mcp-tool-servers", { name, transportType: "stdio", ...fields });

  return {
    server,
    provider,
    runner,
    addServer,
    connect: (settings?, api = server.api) => openHub(server.gateway, api, settings),
    addCoder: (kind, fields?) => addCodingAgent(server.api, kind, fields),

    /** A System agent with the tools of that stdio server. */
    agentWith: async (name) =>
      addAgent(server.api, provider, { mcpToolServerIds: [(await addServer(name)).id] }),
  };
}

/**
 * A runner within the test's process, once it has connected or ended. `rules` is the content of its
 * file, and `options` are its flags. `ended` gives the reason for which the gateway has refused it.
 */
export async function startRunner({ url, key }, rules, options = {}) {
  const folder = workspaceAt(options.workspace);
  const { workspace } = folder;
  const parts = {
    gateway: { url, key },
    rules: await readRules({ ...options, workspace, config: fileWith(rules) }),
    children: testChildren(workspace),
    seals: sealsOf(randomBytes(32)),
  };

  const stopper = new AbortController();
  const reports = [];
  let ended: Promise<string | undefined>;

  await new Promise<void>((ready) => {
    function report(text) {
      reports.push(text);
      if (text.startsWith("Connected to")) ready();
    }

    ended = workForGateway({ ...parts, report }, stopper.signal)
      .catch(({ message }) => message)
      .finally(ready);
  });

  return {
    ...folder,
    ended,
    output: () => reports.join("\n"),
    stop() {
      stopper.abort();
      return ended;
    },
  };
}

/** `agw runner` as a process, once it has connected. */
export async function spawnRunner({ url, key }, rules, { flags = [], variables = {}, workspace }) {
  const folder = workspaceAt(workspace);
  const words = ["runner", "--workspace", folder.workspace, "--config", fileWith(rules), ...flags];
  const run = startAgw(words, { env: { AGW_URL: url, AGW_API_KEY: key, ...variables } });

  while (!run.output.includes("Connected to")) {
    const { stderr } = await Promise.race([once(run.child.stdout, "data"), run.ended]);
    if (stderr !== undefined) throw new Error(`The runner has ended: ${stderr}`);
  }

  return Object.assign(run, folder, {
    stop(signal: NodeJS.Signals = "SIGTERM") {
      run.child.kill(signal);
      return run.ended;
    },
  });
}

function workspaceAt(workspace = realpathSync(newFolder())) {
  return {
    workspace,
    /** A file of the workspace, or nothing. */
    read: (name) =>
      existsSync(join(workspace, name)) ? readFileSync(join(workspace, name), "utf8") : undefined,
    touch: (name) => writeFileSync(join(workspace, name), ""),
  };
}

function fileWith(rules) {
  const path = join(newFolder(), "runner.json");
  writeFileSync(path, JSON.stringify(rules));

  return path;
}

export function addCodingAgent(api, externalAgentKind, fields = {}) {
  return api.post("/api/agents", {
    name: `agent-${randomUUID()}`,
    displayName: "Coder",
    description: "",
    systemPrompt: "",
    type: 1,
    externalAgentKind,
    ...fields,
  });
}

/** What the scripted agent knows of itself. */
export async function tell(hub, agent) {
  const turn = await hub.run(agent, script({ tell: true }));
  if (turn.error) throw new Error(turn.error);

  return { ...JSON.parse(turn.text), warnings: turn.warnings };
}

/** A new connection that follows a turn from its start. */
export async function rejoin({ gateway, api }, { conversationId }, turnId, settings = {}) {
  const hub = await openHub(gateway, api, { ...settings, conversationId });
  await hub.dispatch("SubscribeTurn", { turnId });

  return hub;
}

/** A process that has ended is listed until its new parent has noticed. */
export function isRunning(pid) {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).includes(
      "Z",
    );
  } catch (error) {
    if (error.status !== 1) throw error;
    return false;
  }
}
