import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished } from "vitest";

/** Node would spend a quarter of a short run on optimising the WebAssembly of its `fetch`. */
const nodeFlags = ["--liftoff-only"];

export const newFolder = () => mkdtempSync(join(inject("folder"), "cli-"));

/** What points the command at a test's gateway. */
export const reaching = ({ gateway, api }) => ({ AGW_URL: gateway.url, AGW_API_KEY: api.key });

/** A folder and variables with none of the developer's own keys, logins or data. */
export function surroundings({ cwd = newFolder(), env = {} }) {
  const home = env.HOME ?? cwd;

  return { cwd, env: { PATH: process.env.PATH, HOME: home, APPDATA: home, ...env } };
}

export function startNode(words, { input = "", ...options } = {}) {
  const child = spawn(process.execPath, [...nodeFlags, ...words], surroundings(options));

  const run = {
    child,
    stdout: "",
    stderr: "",
    /** Both streams so far, as they came. */
    output: "",
    ended: once(child, "close").then(([status]) => ({
      status,
      stdout: run.stdout,
      stderr: run.stderr,
    })),
  };

  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      run[name] += text;
      run.output += text;
    });
  }

  // A command may end without reading its input.
  child.stdin.on("error", () => {}).end(input);

  return run;
}

/** Starts the `agw` command as it is installed: compiled, with the Worker built. */
export const startAgw = (words, options?) => startNode([inject("commandPath"), ...words], options);

/** Starts it as npm's scripts do in a clone, which is much slower. */
export const startAgwFromSource = (words, { env }) =>
  startNode(["--import", "tsx", "src/cli/main.ts", ...words], {
    cwd: process.cwd(),
    env: { HOME: newFolder(), SKIP_CONSOLE_BUILD: "1", ...env },
  });

/** Kills what was started if it outlives the test. */
export function untilTestEnds(run) {
  onTestFinished(() => void run.child.kill("SIGKILL"));

  return run;
}

/** Runs the command to its end. Gives `{status, stdout, stderr}`. */
export const agw = (words, options?) => untilTestEnds(startAgw(words, options)).ended;

export const success = (text) => ({
  status: 0,
  stdout: expect.stringContaining(text),
  stderr: expect.any(String),
});

export const failure = (text) => ({
  status: 1,
  stdout: expect.any(String),
  stderr: expect.stringContaining(text),
});
