import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Miniflare, ModuleDefinition } from "miniflare";
import type { BuiltWorker } from "../../src/cli/runtime.ts";
import type { Readings } from "../workers/readings.ts";
import type { Workerd } from "./workerd.ts";

/** The same bundle with one more export: the object of workers/probe.ts. */
export async function withProbe(worker: BuiltWorker): Promise<BuiltWorker> {
  const { default: typescript } = await import("typescript");
  const source = await readFile(new URL("../workers/probe.ts", import.meta.url), "utf8");

  const probe = typescript.transpile(source, { target: typescript.ScriptTarget.ESNext });
  const entry = `
    export * from "./worker.js";
    export { default } from "./worker.js";
    export { Probe } from "./probe.js";`;

  const modules: ModuleDefinition[] = [
    { type: "ESModule", path: join(worker.modulesRoot, "entry.js"), contents: entry },
    { type: "ESModule", path: join(worker.modulesRoot, "probe.js"), contents: probe },
    ...worker.modules,
  ];
  const durableObjects = {
    ...worker.durableObjects,
    PROBE: { className: "Probe", useSQLite: true },
  };

  return { ...worker, modules, durableObjects };
}

type Stub = { fetch(url: string, init: object): Promise<{ json(): Promise<unknown> }> };

/** Making a stub blocks this process until workerd answers, so each is kept. */
const stubs = new WeakMap<Miniflare, Stub>();

async function stubOf(miniflare: Miniflare): Promise<Stub> {
  const namespace = await miniflare.getDurableObjectNamespace("PROBE");
  const stub = namespace.get(namespace.idFromName("probe"));

  return { fetch: stub.fetch.bind(stub) };
}

/** Gives what was counted since the last call. Until the next, D1 answers `delayMs` late. */
export async function readProbe({ miniflare }: Workerd, delayMs = 0): Promise<Readings> {
  const probe = stubs.get(miniflare) ?? (await stubOf(miniflare));
  stubs.set(miniflare, probe);

  const response = await probe.fetch("http://probe", { method: "POST", body: String(delayMs) });

  return (await response.json()) as Readings;
}
