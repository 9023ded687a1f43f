import xterm from "@xterm/headless";
import { spawn } from "node-pty";
import { expect, inject, onTestFinished } from "vitest";
import { surroundings } from "./command.ts";

export const keys = { enter: "\r", down: "\x1b[B", up: "\x1b[A", ctrlC: "\x03", ctrlD: "\x04" };

/** Runs `agw` in a pseudo-terminal. xterm.js reads it, so a test sees what a person would. */
export function inTerminal(words, options = {}) {
  const size = { cols: 100, rows: 50 };
  const screen = new xterm.Terminal({ ...size, allowProposedApi: true });
  const child = spawn(process.execPath, [inject("commandPath"), ...words], {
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
