import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { promisify } from "node:util";
import { buildIfChanged } from "./build-cache.ts";
import { packageRoot } from "./wrangler.ts";

const sources = {
  folders: ["src/console", "src/client"],
  files: ["vite.config.js", "package-lock.json"],
};

/** Brings dist/assets/console up to date. An installed package has it built, and no sources. */
export async function buildConsole(): Promise<void> {
  if (process.env.SKIP_CONSOLE_BUILD || !existsSync(join(packageRoot, "src/console"))) return;

  await buildIfChanged(join(packageRoot, "dist/assets/console"), sources, async () => {
    console.error("Building the console...");

    // In a process of its own, so that a server does not hold on to the bundler's memory.
    const vite = join(
      createRequire(import.meta.url).resolve("vite/package.json"),
      "../bin/vite.js",
    );
    await promisify(execFile)(process.execPath, [vite, "build"], {
      cwd: packageRoot,
      env: { ...process.env, NODE_ENV: "production" },
    });
  });
}
