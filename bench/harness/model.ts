import { fork } from "node:child_process";
import { once } from "node:events";
import { until } from "./clock.ts";
import type { ModelReport } from "./model-server.ts";
import type { Script } from "./script.ts";

/** The fake model, as the benchmark sees it. */
export interface Model {
  url: string;
  /** A new script. Its deltas come at 100 a second unless the options say otherwise. */
  script(deltas: number, options?: Partial<Omit<Script, "id" | "deltas">>): Script;
  /** Waits until the model has sent its first answer to the script, or a later one. */
  report(script: Script, attempt?: number): Promise<ModelReport>;
  stop(): void;
}

export async function startModel(): Promise<Model> {
  const child = fork(new URL("model-server.ts", import.meta.url));
  const [port] = await once(child, "message");

  const reports: ModelReport[][] = [];
  child.on("message", (report: ModelReport) => reports[report.id]?.push(report));

  return {
    url: `http://127.0.0.1:${port}/v1`,

    script(deltas, options): Script {
      const id = reports.push([]) - 1;

      return { id, deltas, intervalMs: 10, staysOpen: false, toolCalls: 0, ...options };
    },

    report: ({ id }, attempt = 0) => until(() => reports[id]?.[attempt]),
    stop: () => child.disconnect(),
  };
}
