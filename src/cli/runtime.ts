import { readdir } from "node:fs/promises";
import { extname, join } from "node:path";
import type { ModuleDefinition, WorkerOptions } from "miniflare";
import type { Unstable_RawConfig } from "wrangler";
import { buildIfChanged } from "./build-cache.ts";
import { askWrangler, configPath, packageRoot } from "./wrangler.ts";

/** The Worker of wrangler.toml, ready for Miniflare. Plain JSON, so it can cross processes. */
export type BuiltWorker = WorkerOptions & { modulesRoot: string; modules: ModuleDefinition[] };

const sources = {
  folders: ["src", "migrations", "scripts"],
  files: ["wrangler.toml", "package.json", "package-lock.json"],
  exceptFolders: ["src/cli", "src/console"],
};

/** What wrangler.toml says. */
export async function readConfig(): Promise<Unstable_RawConfig> {
  const { experimental_readRawConfig } = await import("wrangler");

  return (await experimental_readRawConfig({ config: configPath })).rawConfig;
}

/** Bundles the Worker exactly as a deployment would. Needs no account and no network. */
export async function buildWorker(outputFolder: string, config = configPath): Promise<BuiltWorker> {
  await askWrangler("deploy", "--dry-run", "--config", config, "--outdir", outputFolder);

  const { unstable_getMiniflareWorkerOptions } = await import("wrangler");
  const { workerOptions } = unstable_getMiniflareWorkerOptions(config);

  // Without this list Miniflare would parse the whole bundle at each start, to find its imports.
  const scripts = (await readdir(outputFolder)).filter((name) => extname(name) === ".sql");
  const modules: ModuleDefinition[] = [
    { type: "ESModule", path: join(outputFolder, "worker.js") },
    ...scripts.map((name) => ({ type: "Text" as const, path: join(outputFolder, name) })),
  ];

  return { ...workerOptions, name: "agw-edge", modulesRoot: outputFolder, modules };
}

/** The bundle in dist/worker, which is built again only when a source has changed. */
export function currentWorker(onBuild?: () => void): Promise<BuiltWorker> {
  const folder = join(packageRoot, "dist", "worker");

  return buildIfChanged(folder, sources, () => {
    onBuild?.();

    return buildWorker(folder);
  });
}
