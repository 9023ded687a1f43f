// An isolate's peak memory, from V8's trace of its collections. Asking the inspector would miss
// what comes and goes within one task, and count garbage that local workerd is in no hurry to free.
import { until } from "./clock.ts";
import { openInspector } from "./inspector.ts";
import type { RuntimeOptions, Workerd } from "./workerd.ts";

/** Each 4 MB of new objects bring a full collection. `agw serve` has the last flag too. */
export const tracingMemory: RuntimeOptions = {
  hasInspector: true,
  v8Flags: [
    "--gc-global",
    "--max-semi-space-size=4",
    "--trace-gc",
    "--trace-gc-verbose",
    "--single-threaded-gc",
  ],
};

interface Collection {
  isolate: string;
  /** The heap before it, and the array buffers and external strings that outlived it. */
  bytes: number;
  wasAskedFor: boolean;
}

/**
 * The most bytes that the gateway's isolate had during the work. A heap is largest just before a
 * collection, so the figure includes the garbage made since the one before.
 */
export async function peakMemoryOf(
  workerd: Workerd,
  work: () => Promise<unknown>,
): Promise<number> {
  const inspector = await openInspector(workerd);
  const collections: Collection[] = [];
  const read = createTraceReader((collection) => collections.push(collection));

  async function collectGarbage(): Promise<void> {
    // V8 buffers 4 KB of its trace, so the two later collections push the first one's lines out.
    for (let count = 0; count < 3; count++) {
      const collected = inspector.call<object>("HeapProfiler.collectGarbage");

      // workerd makes a collection only when the isolate has work.
      await until(async () => {
        await (await fetch(`${workerd.url}/api/health/live`)).text();

        return Promise.race([collected, false]);
      });
    }
  }

  workerd.output.on("line", read);

  try {
    // What the preparations have left does not count.
    await collectGarbage();
    collections.length = 0;

    await work();
    await collectGarbage();
  } finally {
    workerd.output.off("line", read);
    inspector.close();
  }

  // The process has other isolates, such as the one that stands in for D1.
  const gateway = collections.find(({ wasAskedFor }) => wasAskedFor)?.isolate;
  if (!gateway) throw new Error("V8 has traced no collection.");

  const own = collections.filter(({ isolate }) => isolate === gateway);

  return Math.max(...own.map(({ bytes }) => bytes));
}

/** Gives the function that takes the trace line by line. */
function createTraceReader(onCollection: (collection: Collection) => void): (line: string) => void {
  let heading = "";

  return (line) => {
    if (line.includes("Mark-Compact")) heading = line;

    const [, isolate, bufferKiB] = /^(\S+) Backing store memory: +(\d+) KB/.exec(line) ?? [];
    if (!isolate) return;

    const heapMiB = /([\d.]+) \([\d.]+\) ->/.exec(heading)?.[1];
    const bytes = (Number(heapMiB) * 1024 + Number(bufferKiB)) * 1024;

    onCollection({ isolate, bytes, wasAskedFor: heading.includes("low memory notification") });
  };
}
