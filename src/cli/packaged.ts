// An installed package has the Worker built, and none of its sources, so it never builds or writes
// in its own folder. In the compiled command, this stands in for runtime.ts and wrangler.ts.
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Unstable_RawConfig } from "wrangler";
import type { BuiltWorker } from "./runtime.ts";
import { packageRoot } from "./wrangler.ts";

export * from "./wrangler.ts";

/** scripts/build-package.ts fills it. Paths in its files begin at the package's root. */
export const gatewayFolder = join(packageRoot, "dist", "gateway");

export const configPath = join(gatewayFolder, "wrangler.json");

export async function readConfig(): Promise<Unstable_RawConfig> {
  return JSON.parse(await readFile(configPath, "utf8"));
}

export async function currentWorker(): Promise<BuiltWorker> {
  const text = await readFile(join(gatewayFolder, "miniflare.json"), "utf8");

  return JSON.parse(text, (key, value) => (isPathKey(key) ? join(packageRoot, value) : value));
}

/** Whether this one of Miniflare's options names a file or a folder. */
export function isPathKey(key: string): boolean {
  return ["modulesRoot", "path", "directory"].includes(key);
}
