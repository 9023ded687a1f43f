import { execFile } from "node:child_process";
import { cp, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { promisify } from "node:util";
import { readLiveDocument } from "../../scripts/live-document.ts";
import { packGateway } from "../../scripts/pack-gateway.ts";
import { buildIfChanged } from "../../src/cli/build-cache.ts";
import { buildConsole } from "../../src/cli/console-build.ts";
import { currentWorker } from "../../src/cli/runtime.ts";

const cache = resolve("dist/test");

const sources = {
  folders: ["src", "migrations", "scripts"],
  files: ["wrangler.toml", "package.json", "package-lock.json", "test/support/build.ts"],
  exceptFolders: ["src/console"],
};

/** Gives the run its own copy of the built package, in a folder that also holds every test's data. */
export default async function setup(project) {
  // Only the tests in a browser need the console.
  const isForBrowser = project.vite.config.mode.startsWith("browser");
  if (isForBrowser) await buildConsole();
  else process.env.SKIP_CONSOLE_BUILD = "1";

  const worker = await currentWorker();
  await buildIfChanged(cache, sources, () => buildPackage(worker));

  const folder = await mkdtemp(join(tmpdir(), "agw-test-"));
  const root = join(folder, "agw-edge");

  await cp(cache, root, { recursive: true });
  await cp("package.json", join(root, "package.json"));
  for (const path of ["node_modules", "dist/assets"]) {
    await symlink(resolve(path), join(root, path), "junction");
  }

  const modulesRoot = join(root, "dist/gateway");
  const modules = worker.modules.map(({ type, path }) => ({
    type,
    path: join(modulesRoot, basename(path)),
  }));

  const assets = isForBrowser ? worker.assets : undefined;

  project.provide("folder", folder);
  project.provide("worker", { ...worker, modulesRoot, modules, assets });
  project.provide("assets", worker.assets);
  project.provide("commandPath", join(root, "dist/cli/main.js"));
  project.provide("documentPath", join(root, "openapi.json"));

  return () => rm(folder, { recursive: true, force: true });
}

async function buildPackage(worker) {
  const [document] = await Promise.all([
    readLiveDocument(worker),
    packGateway(join(cache, "dist/gateway")),
    promisify(execFile)(process.execPath, ["scripts/build-cli.js", join(cache, "dist/cli")]),
  ]);

  await writeFile(join(cache, "openapi.json"), document);
}
