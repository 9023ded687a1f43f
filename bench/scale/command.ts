// The `agw` command, built as the package ships it.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { promptOf } from "../harness/script.ts";
import { checkAnswer } from "../harness/turns.ts";
import type { Case } from "./case.ts";
import type { Site } from "./site.ts";

const root = fileURLToPath(new URL("../../", import.meta.url));
const command = join(root, "dist/cli/main.js");
const execute = promisify(execFile);

export async function loadCommand(): Promise<Case[]> {
  await execute(process.execPath, ["--import", "tsx", "scripts/build-package.ts"], { cwd: root });

  return cases;
}

const cases: Case[] = [
  { name: "`agw --version`", run: (site, measure) => measure(() => agw(site, "--version")) },
  {
    name: "`agw run`",

    async run(site, measure): Promise<void> {
      const script = site.model.script(50, { intervalMs: 0 });

      await measure(async () => {
        const output = await agw(site, "run", site.agent.name, promptOf(script), "--json");
        checkAnswer(JSON.parse(output).text, script);
      });
    },
  },
  {
    name: "`agw serve`, until it is ready",
    isHeavy: true,

    async run(site, measure): Promise<void> {
      const env = environmentOf(site);
      const storage = join(env.AGW_DATA_DIR, "storage", "d1");
      await cp(join(site.workerd.dataFolder, "d1"), storage, { recursive: true, force: false });

      const child = spawn(process.execPath, [command, "serve", "--no-starter"], { env });
      const exited = once(child, "exit");

      try {
        await measure(async () => {
          for await (const line of createInterface(child.stdout)) {
            if (line.includes("is running at")) return;
          }

          throw new Error(`agw serve has ended: ${child.stderr.read()}`);
        });
      } finally {
        child.kill();
        await exited;
      }
    },
  },
];

async function agw(site: Site, ...words: string[]): Promise<string> {
  const env = { ...environmentOf(site), AGW_URL: site.workerd.url, AGW_API_KEY: site.key };

  const running = execute(process.execPath, [command, ...words], { env });
  running.child.stdin?.end();

  return (await running).stdout;
}

/** Nothing of the user's own environment, which may name another gateway. */
function environmentOf({ workerd, bindings }: Site): { AGW_DATA_DIR: string; PORT: string } {
  return { ...bindings, AGW_DATA_DIR: `${workerd.dataFolder}-command`, PORT: "0" };
}
