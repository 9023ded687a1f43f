// What a runner starts in these tests. Starting Node takes far longer than a turn does, so the
// scripted agent runs within the test's own process unless its being a process is the subject.
import { resolve } from "node:path";
import { PassThrough } from "node:stream";
import { createChildren } from "../../src/cli/runner/children.ts";
import { newFolder } from "../cli/command.ts";
import { serveScriptedAgent } from "./scripted-agent.js";

export const scripted = { command: "scripted" };
export const scriptedProcess = {
  command: process.execPath,
  args: [resolve("test/runner/agent.js")],
};
export const files = { command: process.execPath, args: [resolve("test/runner/mcp-server.js")] };

/** A prompt for the scripted agent. */
export const script = (...steps) => JSON.stringify(steps);

/** The scripted agent, with other answers to these requests. */
export const answering = (answers) => ({ ...scripted, env: { ANSWERS: JSON.stringify(answers) } });

/** A child that is only a pair of pipes. */
export function standIn() {
  let exit: (details: object) => void;

  const child = {
    stdin: new PassThrough(),
    stdout: new PassThrough(),
    isStopped: false,
    exited: new Promise((resolve) => {
      exit = resolve;
    }),
    async stop(description = "ended with SIGTERM.") {
      child.isStopped = true;
      child.stdin.end();
      exit({ description });
    },
  };

  return child;
}

/** They get none of the developer's own variables. `standIns` lists the scripted ones. */
export function testChildren(workspace) {
  const processes = createChildren(workspace, "no key");
  const inherited = { PATH: process.env.PATH, HOME: newFolder() };
  const standIns = [];

  return {
    standIns,

    start(program) {
      if (program.command !== scripted.command) return processes.start(program, inherited);

      const child = standIn();
      const env = { ...inherited, ...program.env };

      serveScriptedAgent({ ...child, env, pid: standIns.push(child), cwd: () => workspace });
      return child;
    },

    stopAll: () => Promise.all([processes.stopAll(), ...standIns.map((child) => child.stop())]),
  };
}
