// Does with a page's fenced blocks what a reader would. See "The manual" in docs/contributing.md.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { format, promisify } from "node:util";
import { expect, inject, vi } from "vitest";
import { newFolder } from "../cli/command.ts";
import { tokensOf } from "./pages.ts";

const runners = { sh: runShell, js: runModule, ts: runModule };

export const blocksOf = (page) =>
  tokensOf(page, "code").map(({ lang = "", text }) => {
    const [language, word] = lang.split(" ");

    return { language, word, text };
  });

export const isExample = ({ language, word }) => language in runners && !word;

/** `variables` are the reader's environment, and `given` the names that fragments leave undeclared. */
export async function followPage(page, { variables, given }) {
  const folder = newFolder();
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"), "junction");
  writeFileSync(join(folder, ".curlrc"), "fail-with-body\nsilent\nshow-error\n");

  let printed = "";

  for (const block of blocksOf(page)) {
    const { language, word, text } = block;

    if (isExample(block)) {
      printed = await runners[language](text, { folder, variables, given }).catch((cause) => {
        throw new Error(`This example failed:\n${text}\n${cause.stdout ?? ""}`, { cause });
      });
    } else if (word === "output") {
      expect(printed).toMatch(patternOf(text));
    } else if (word?.startsWith("file=")) {
      const path = join(folder, word.slice("file=".length));
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, `${text}\n`);
    } else {
      expect([undefined, "no-run"]).toContain(word);
    }
  }
}

const patternOf = (text) =>
  new RegExp(text.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("…", ".*"), "s");

async function runShell(code, { folder, variables }) {
  const script = `agw() { node "${inject("commandPath")}" "$@"; }\n${code}`;
  const run = promisify(execFile)("bash", ["-euo", "pipefail", "-c", script], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder, NO_COLOR: "1", ...variables },
  });
  run.child.stdin.end();

  return (await run).stdout;
}

/** In this process, since a new one would load the SDKs again for each block. */
async function runModule(code, { folder, variables, given }) {
  const path = join(folder, `${randomUUID()}.ts`);
  const client = JSON.stringify(resolve("src/client/index.ts"));
  writeFileSync(path, code.replaceAll('"agw-edge/client"', client));

  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  for (const [name, value] of Object.entries(given)) vi.stubGlobal(name, value);

  try {
    await import(path);

    return log.mock.calls.map((values) => format(...values)).join("\n");
  } finally {
    log.mockRestore();
    vi.unstubAllEnvs();
    vi.unstubAllGlobals();
  }
}
