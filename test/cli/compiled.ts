// The `agw` command as it is installed: compiled, and run through pipes or in a pseudo-terminal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import xterm from "@xterm/headless";
import { spawn as spawnInTerminal } from "node-pty";
import { expect, inject, onTestFinished } from "vitest";
import { newFolder } from "./command.ts";

export const keys = { enter: "\r", down: "\x1b[B", up: "\x1b[A", ctrlC: "\x03", ctrlD: "\x04" };

/** What points the command at a test's gateway. */
export const reaching = ({ gateway, api }) => ({ AGW_URL: gateway.url, AGW_API_KEY: api.key });

export function useCommand(usualVariables = () => ({})) {
  const main = inject("commandPath");

  /** With none of the developer's own keys, logins or data. */
  function surroundings({ cwd = newFolder(), env = {} }) {
    const home = env.HOME ?? cwd;
    const folders = { HOME: home, APPDATA: home };

    return { cwd, env: { PATH: process.env.PATH, ...folders, ...usualVariables(), ...env } };
  }

  function start(words, { input = "", ...options } = {}) {
    const child = spawn(process.execPath, [main, ...words], surroundings(options));
    const run = { child, stdout: "", stderr: "" };

    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        run[name] += text;
      });
    }

    child.stdin.on("error", () => {}).end(input);
    onTestFinished(() => void child.kill("SIGKILL"));

    return Object.assign(run, {
      ended: once(child, "close").then(([status]) => ({
        status,
        stdout: run.stdout,
        stderr: run.stderr,
      })),
    });
  }

  /** xterm.js reads the output, so a test sees what a person would. */
  function inTerminal(words, options = {}) {
    const size = { cols: 100, rows: 50 };
    const screen = new xterm.Terminal({ ...size, allowProposedApi: true });
    const child = spawnInTerminal(process.execPath, [main, ...words], {
      ...size,
      ...surroundings(options),
      name: "xterm-256color",
    });

    const terminal = {
      /** Every byte that the command has written. */
      raw: "",
      type: (text) => child.write(text),
      ended: new Promise((done) =>
        child.onExit(({ exitCode }) => screen.write("", () => done(exitCode))),
      ),

      text() {
        const { active } = screen.buffer;
        const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row));

        return lines
          .map((line) => line.translateToString().trimEnd())
          .join("\n")
          .trimEnd();
      },

      shows: (text) => expect.poll(terminal.text, { interval: 10 }).toMatch(text),

      /** Waits for an empty prompt, and sends a message. */
      async say(text) {
        await terminal.shows(/\n>$/);
        const before = terminal.text();

        terminal.type(text + keys.enter);
        await expect.poll(terminal.text, { interval: 10 }).not.toBe(before);
      },
    };

    child.onData((text) => {
      terminal.raw += text;
      screen.write(text);
    });
    onTestFinished(() => child.kill("SIGKILL"));

    return terminal;
  }

  return { start, inTerminal, agw: (words, options?) => start(words, options).ended };
}
