import { mkdir, readFile, writeFile } from "node:fs/promises";
import type { Profiler, Runtime } from "node:inspector";
import { SourceMap } from "node:module";
import { openInspector } from "./harness/inspector.ts";
import type { Stage } from "./harness/stage.ts";
import { runTurns } from "./harness/turns.ts";
import { markdownTable } from "./report.ts";
import { streamingLoad, warmUp } from "./rows/cpu.ts";
import { startGateway } from "./sides/gateway.ts";

const profileFile = "dist/streaming.cpuprofile";
const listed = 30;

/** Profiles our Worker under the load of the `cpu` row. Gives the top functions by self time. */
export async function profile(stage: Stage): Promise<string> {
  const gateway = await startGateway(stage, { hasInspector: true });
  await runTurns(stage.model, () => gateway.open(), warmUp);

  const inspector = await openInspector(gateway.workerd);

  await inspector.call("Profiler.enable");
  await inspector.call("Profiler.setSamplingInterval", { interval: 200 });
  await inspector.call("Profiler.start");
  await runTurns(stage.model, () => gateway.open(), streamingLoad(stage));
  const { profile } = await inspector.call<Profiler.StopReturnType>("Profiler.stop");
  inspector.close();

  await mkdir("dist", { recursive: true });
  await writeFile(profileFile, JSON.stringify(profile));

  const { modulesRoot } = await stage.build("gateway");
  const sourceMap = new SourceMap(
    JSON.parse(await readFile(`${modulesRoot}/worker.js.map`, "utf8")),
  );

  return `${topFunctions(profile, sourceMap)}\n\nChrome's DevTools open ${profileFile}.`;
}

/** By the number of samples: workerd takes none while it idles, so their time stamps mislead. */
function topFunctions({ nodes, samples = [] }: Profiler.Profile, sourceMap: SourceMap): string {
  const names = new Map(nodes.map(({ id, callFrame }) => [id, nameOf(callFrame, sourceMap)]));
  const counts = new Map<string, number>();

  for (const id of samples) {
    const name = String(names.get(id));
    counts.set(name, (counts.get(name) ?? 0) + 1);
  }

  const lines = [...counts]
    .sort(([, a], [, b]) => b - a)
    .slice(0, listed)
    .map(([name, count]) => [`${((100 * count) / samples.length).toFixed(1)} %`, name]);

  return markdownTable(["Self time", "Function"], lines);
}

function nameOf(frame: Runtime.CallFrame, sourceMap: SourceMap): string {
  const name = frame.functionName || "(anonymous)";
  const entry = sourceMap.findEntry(frame.lineNumber, frame.columnNumber);
  if (!frame.url.endsWith("worker.js") || !("originalSource" in entry)) return name;

  const file = entry.originalSource.replace(/^.*node_modules\/|^.*?(?=src\/)/, "");

  return `${name}, ${file}:${entry.originalLine + 1}`;
}
