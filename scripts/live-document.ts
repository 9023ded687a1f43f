import { askWorker } from "../src/cli/local/ask-worker.ts";
import type { BuiltWorker } from "../src/cli/runtime.ts";

/** Starts the Worker, with no secrets and no stored data, and gives its OpenAPI document. */
export function readLiveDocument(worker: BuiltWorker): Promise<string> {
  return askWorker(worker, { AGW_ENVIRONMENT: "Development" }, async (url) => {
    const response = await fetch(new URL("/openapi/v1.json", url));
    if (!response.ok) throw new Error(`No OpenAPI document: ${await response.text()}`);

    return `${JSON.stringify(await response.json(), null, 2)}\n`;
  });
}
