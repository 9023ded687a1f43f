import { Miniflare } from "miniflare";
import type { BuiltWorker } from "../runtime.ts";
import "./gc-flag.ts";

/** Starts the Worker with no stored data, only for as long as it takes to ask it something. */
export async function askWorker<Answer>(
  worker: BuiltWorker,
  bindings: Record<string, string>,
  ask: (url: URL) => Promise<Answer>,
): Promise<Answer> {
  const miniflare = new Miniflare({ ...worker, bindings, cf: false, host: "127.0.0.1", port: 0 });

  try {
    return await ask(await miniflare.ready);
  } finally {
    await miniflare.dispose();
  }
}
