import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, inject } from "vitest";

export const newFolder = () => mkdtempSync(join(inject("folder"), "cli-"));

/** Starts Node with none of the developer's own keys, logins or data. */
export function startNode(words, variables = {}) {
  const home = newFolder();
  const child = spawn(process.execPath, words, {
    env: { PATH: process.env.PATH, HOME: home, AGW_DATA_DIR: home, NO_COLOR: "1", ...variables },
    stdio: ["ignore", "pipe", "pipe"],
  });

  const run = {
    child,
    /** All that it has printed so far, errors too. */
    output: "",
    ended: once(child, "close").then(([status]) => ({ status, output: run.output })),
  };

  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      run.output += text;
    });
  }

  return run;
}

/** Starts the `agw` command as it is installed: compiled, with the Worker built. */
export const startAgw = (words, variables = {}) =>
  startNode([inject("commandPath"), ...words], variables);

/** Starts it as npm's scripts do in a clone, which is much slower. */
export const startAgwFromSource = (words, variables = {}) =>
  startNode(["--import", "tsx", "src/cli/main.ts", ...words], {
    SKIP_CONSOLE_BUILD: "1",
    ...variables,
  });

/** Runs the `agw` command to its end. Gives `{status, output}`. */
export const agw = (words, variables = {}) => startAgw(words, variables).ended;

export const failure = (text) => ({ status: 1, output: expect.stringContaining(text) });
export const success = (text) => ({ status: 0, output: expect.stringContaining(text) });
