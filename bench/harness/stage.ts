import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type BuiltWorker, buildWorker } from "../../src/cli/runtime.ts";
import { type Model, startModel } from "./model.ts";
import { withProbe } from "./probe.ts";
import { type RuntimeOptions, startWorkerd, type Workerd } from "./workerd.ts";

const configs = {
  gateway: "../../wrangler.toml",
  peer: "../workers/peer/wrangler.toml",
  bare: "../workers/bare/wrangler.toml",
};

type WorkerName = keyof typeof configs;

export interface StartOptions extends RuntimeOptions {
  bindings?: Record<string, string>;
  hasProbe?: boolean;
}

/** What every row works with. */
export interface Stage {
  model: Model;
  /** The first value in a real run, the second in a smoke run. */
  size<Value>(full: Value, quick: Value): Value;
  /** Bundles a Worker, once in a run. */
  build(name: WorkerName): Promise<BuiltWorker>;
  /** Starts a Worker on empty storage. */
  start(name: WorkerName, options?: StartOptions): Promise<Workerd>;
  /** Stops the Workers that were started. */
  clear(): Promise<void>;
  close(): Promise<void>;
}

export async function openStage(isQuick: boolean): Promise<Stage> {
  const folder = await mkdtemp(join(tmpdir(), "agw-bench-"));
  const builds: Partial<Record<WorkerName, Promise<BuiltWorker>>> = {};
  const started: Workerd[] = [];

  const stage: Stage = {
    model: await startModel(),
    size: (full, quick) => (isQuick ? quick : full),

    build(name): Promise<BuiltWorker> {
      const config = fileURLToPath(new URL(configs[name], import.meta.url));
      builds[name] ??= buildWorker(join(folder, name), config);

      return builds[name];
    },

    async start(name, { bindings, hasProbe, ...runtime } = {}): Promise<Workerd> {
      const built = await stage.build(name);
      const worker = { ...(hasProbe ? await withProbe(built) : built), name, bindings };
      const dataFolder = await mkdtemp(join(folder, "data-"));

      const workerd = await startWorkerd(worker, dataFolder, runtime);
      started.push(workerd);

      return workerd;
    },

    async clear(): Promise<void> {
      await Promise.allSettled(started.splice(0).map((workerd) => workerd.stop()));
    },

    async close(): Promise<void> {
      await stage.clear();
      stage.model.stop();
      await rm(folder, { recursive: true });
    },
  };

  return stage;
}
