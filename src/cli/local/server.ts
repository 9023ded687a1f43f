import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Miniflare } from "miniflare";
import { dataFolder } from "../data-folder.ts";
import { CommandError, hasSystemCode } from "../failure.ts";
import type { BuiltWorker } from "../runtime.ts";
import { answerAsDemoModel } from "./demo-model.ts";
import { withFilesApart } from "./files-apart.ts";
import { publicNetworkBinding } from "./public-network.ts";
import "./gc-flag.ts";

export interface ServerOptions {
  port: number;
  serverId: string;
  settings: Record<string, string>;
  /** Gets the Worker's output, which ends when workerd does. */
  onOutput(stdout: NodeJS.ReadableStream, stderr: NodeJS.ReadableStream): void;
}

/** Runs the Worker in workerd until this process exits, and gives its origin. */
export async function startServer(worker: BuiltWorker, options: ServerOptions): Promise<string> {
  const { port, serverId, settings, onOutput } = options;

  const entry = {
    type: "ESModule" as const,
    path: join(worker.modulesRoot, "entry.js"),
    contents: await readFile(new URL("entry.js", import.meta.url), "utf8"),
  };

  const workers = withFilesApart({
    ...worker,
    modules: [entry, ...worker.modules],
    bindings: { ...worker.bindings, ...settings, LOCAL_SERVER_ID: serverId },
    serviceBindings: {
      ...worker.serviceBindings,
      ...publicNetworkBinding,
      LOCAL_DEMO_MODEL: answerAsDemoModel,
    },
  });

  const miniflare = new Miniflare({
    workers,
    host: "127.0.0.1",
    port,
    defaultPersistRoot: join(dataFolder, "storage"),
    cf: false,
    handleRuntimeStdio: onOutput,
  });

  try {
    return (await miniflare.ready).origin;
  } catch (error) {
    if (!hasSystemCode(error, "ERR_ADDRESS_IN_USE")) throw error;

    throw new CommandError(`Port ${port} is in use. Stop what holds it, or set PORT to another.`);
  }
}
