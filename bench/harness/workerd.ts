import type { ChildProcess } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { EventEmitter } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Miniflare, type WorkerOptions } from "miniflare";
import { withFilesApart } from "../../src/cli/local/files-apart.ts";
import { setV8Flags } from "../../src/cli/local/v8-flags.ts";
import { now } from "./clock.ts";

/** One Worker in a workerd process of its own, with its storage on disk. */
export interface Workerd {
  url: string;
  dataFolder: string;
  /** What it prints, if it has V8 flags. */
  output: EventEmitter<{ line: [string] }>;
  readonly miniflare: Miniflare;
  /** User and system time of the process so far, in milliseconds. */
  cpuTime(): number;
  /** Runs one statement on the Worker's D1 database. */
  query<Row>(sql: string): Promise<Row[]>;
  /** Sends SIGKILL, and starts anew on the same port and storage. Gives when workerd began. */
  restart(): Promise<number>;
  stop(): Promise<void>;
}

export interface RuntimeOptions {
  hasInspector?: boolean;
  v8Flags?: string[];
}

/** Linux reports CPU time in hundredths of a second. */
const msPerTick = 10;

// Miniflare does not tell which process is its own, so starts take turns and each takes the newest.
let newest: { child: ChildProcess; spawnedAt: number };
let lastStart: Promise<unknown> = Promise.resolve();

subscribe("child_process", (message) => {
  newest = { child: (message as { process: ChildProcess }).process, spawnedAt: now() };
});

export async function startWorkerd(
  worker: WorkerOptions,
  dataFolder: string,
  { hasInspector, v8Flags = [] }: RuntimeOptions,
): Promise<Workerd> {
  const output = new EventEmitter<{ line: [string] }>();
  if (process.env.SHOW_LOGS) output.on("line", console.error);

  function readLines(...inputs: NodeJS.ReadableStream[]): void {
    for (const input of inputs) {
      if (!process.env.SHOW_LOGS && v8Flags.length === 0) input.resume();
      else createInterface({ input }).on("line", (line) => output.emit("line", line));
    }
  }

  function launch(port: number): Promise<typeof newest & { miniflare: Miniflare; url: URL }> {
    const launching = lastStart.then(async () => {
      setV8Flags(v8Flags);

      const miniflare = new Miniflare({
        workers: withFilesApart(worker),
        cf: false,
        host: "127.0.0.1",
        port,
        inspectorPort: hasInspector ? 0 : undefined,
        defaultPersistRoot: dataFolder,
        handleRuntimeStdio: readLines,
      });
      const url = await miniflare.ready;

      return { ...newest, miniflare, url };
    });
    lastStart = launching.catch(() => {});

    return launching;
  }

  let running = await launch(0);

  return {
    url: running.url.origin,
    dataFolder,
    output,

    get miniflare(): Miniflare {
      return running.miniflare;
    },

    cpuTime(): number {
      const status = readFileSync(`/proc/${running.child.pid}/stat`, "utf8");
      const [user, system] = status.split(" ").slice(13, 15);

      return (Number(user) + Number(system)) * msPerTick;
    },

    async query<Row>(sql: string): Promise<Row[]> {
      const database = await running.miniflare.getD1Database("DATABASE");

      return (await database.prepare(sql).all<Row>()).results;
    },

    async restart(): Promise<number> {
      running.child.kill("SIGKILL");
      await running.miniflare.dispose();
      running = await launch(Number(running.url.port));

      return running.spawnedAt;
    },

    stop: () => running.miniflare.dispose(),
  };
}
