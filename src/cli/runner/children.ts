// The processes that a runner starts. None gets the gateway's key, and none outlives the runner.
//
// What they start in turn is ended with them, unless it has left their process group. No portable
// call finds such a daemon, and it may well be its owner's browser or editor.

import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
import { version } from "../../../package.json";
import { hasSystemCode } from "../failure.ts";
import { messageOf } from "./failure.ts";
import type { Program } from "./rules.ts";

/**
 * Waits until its input closes, which happens however the runner ends, SIGKILL included. It then
 * ends the process group $1: politely, and after 3 s by force.
 */
const guardScript = `
  read -r _
  kill -s TERM -- "-$1" || exit
  for tenth in $(seq 30); do sleep 0.1; kill -s 0 -- "-$1" || exit; done
  kill -s KILL -- "-$1"
`;

/** How the runner introduces itself to an agent or an MCP server. */
export const runnerInfo = { name: "agw-runner", version };

/** What a shell exits with when it finds no such command. */
const notFoundStatus = 127;

const keptErrorLength = 300;

export interface Exit {
  isNotFound: boolean;
  /** Such as "ended with status 1: its last words". */
  description: string;
}

export interface Child {
  stdin: Writable;
  stdout: Readable;
  exited: Promise<Exit>;
  /** Ends it, and its process group. `why` becomes the description of its exit. */
  stop(why?: string): Promise<void>;
}

export interface Children {
  start(program: Program, inherited: NodeJS.ProcessEnv): Child;
  stopAll(): Promise<void>;
}

export function createChildren(workspace: string, gatewayKey: string): Children {
  const running = new Set<Child>();

  const withoutKey = (variables: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
    Object.fromEntries(
      Object.entries(variables).filter(
        ([name, value]) => !name.startsWith("AGW_") && !value?.includes(gatewayKey),
      ),
    );

  return {
    start(program, inherited): Child {
      const env = withoutKey({ ...inherited, ...program.env, PWD: workspace });
      const child = startGuarded(program, workspace, env);

      running.add(child);
      void child.exited.then(() => child.stop()).then(() => running.delete(child));

      return child;
    },

    async stopAll(): Promise<void> {
      await Promise.all([...running].map((child) => child.stop()));
    },
  };
}

function startGuarded({ command, args }: Program, cwd: string, env: NodeJS.ProcessEnv): Child {
  const child = spawn(command, args, { cwd, env, detached: true });
  const guard =
    child.pid === undefined
      ? undefined
      : spawn("/bin/sh", ["-c", guardScript, "agw-guard", String(child.pid)], {
          env: { PATH: "/usr/bin:/bin" },
          stdio: ["pipe", "ignore", "ignore"],
          detached: true,
        });
  const guardEnded = guard && once(guard, "exit").catch(() => child.kill("SIGKILL"));

  let lastWords = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    lastWords = (lastWords + text).slice(-keptErrorLength);
  });

  // A write fails only when the process has ended, which `exited` tells.
  for (const input of [child.stdin, guard?.stdin]) input?.on("error", () => {});

  let cause: string | undefined;

  async function stop(why?: string): Promise<void> {
    cause ??= why;
    child.stdin.end();
    guard?.stdin.end();
    await guardEnded;

    // `close` waits for its pipes, which a process that has left its group may still hold.
    setTimeout(() => {
      child.stdout.destroy();
      child.stderr.destroy();
    }, 1000).unref();
  }

  child.on("exit", () => stop());

  const exited = once(child, "close").then(
    ([status, signal]): Exit => ({
      isNotFound: status === notFoundStatus,
      description: cause ?? `ended with ${signal ?? `status ${status}`}. ${lastWords}`.trim(),
    }),
    (error): Exit => ({
      isNotFound: hasSystemCode(error, "ENOENT"),
      description: `could not be started: ${messageOf(error)}.`,
    }),
  );

  return { stdin: child.stdin, stdout: child.stdout, exited, stop };
}
