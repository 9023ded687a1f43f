import { copyFile, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join, relative, sep } from "node:path";
import { configPath, gatewayFolder, isPathKey } from "../src/cli/packaged.ts";
import { currentWorker, readConfig } from "../src/cli/runtime.ts";
import { packageRoot } from "../src/cli/wrangler.ts";
import { writeLicences } from "./licences.js";

const fromRoot = (path: string): string => relative(packageRoot, path).replaceAll(sep, "/");
const packed = (path: string): string => join(gatewayFolder, basename(path));

/** One bundle of the Worker, with what `agw serve` needs to run it and `agw deploy` to upload it. */
export async function packGateway(target = gatewayFolder): Promise<void> {
  const worker = await currentWorker();
  const inTarget = (path: string): string => join(target, basename(path));

  await rm(target, { recursive: true, force: true });
  await mkdir(target, { recursive: true });
  for (const { path } of worker.modules) await copyFile(path, inTarget(path));

  const modules = worker.modules.map((module) => ({ ...module, path: packed(module.path) }));
  const options = JSON.stringify(
    { ...worker, modulesRoot: gatewayFolder, modules },
    (key, value) => (isPathKey(key) ? fromRoot(value) : value),
  );
  await writeFile(inTarget("miniflare.json"), options);

  const main = fromRoot(packed("worker.js"));
  const config = {
    ...(await readConfig()),
    main,
    build: undefined,
    alias: undefined,
    no_bundle: true,
  };
  await writeFile(inTarget(configPath), JSON.stringify(config, null, 2));

  // The bundler heads each file's code with a comment that names the file.
  const bundled = (await readFile(inTarget("worker.js"), "utf8")).match(
    /(?<=^\/\/ )node_modules\/.*/gm,
  );
  const sources = [...(bundled ?? []), "node_modules/@scalar/fastify-api-reference"];
  writeLicences(
    target,
    sources.map((path) => join(packageRoot, path)),
  );
}
