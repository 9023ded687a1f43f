import { createClient } from "../../client/index.ts";
import { CommandError } from "../failure.ts";

/** Settings that hold a secret. A variable is shown to all who can see the Worker. */
const secretName = /SECRET|PASSWORD|TOKEN|KEY|LOGIN_PROVIDERS/;

/** Reads the `NAME=VALUE` of each `--set`. */
export function parseSettings(assignments: string[]): Record<string, string> {
  const entries = assignments.map((assignment) => {
    const [, given, value] = /^\s*(AGW_\w+)\s*=(.*)$/is.exec(assignment) ?? [];
    const name = given?.toUpperCase();

    if (!name) throw new CommandError("--set takes a setting and its value: AGW_NAME=VALUE.");
    if (secretName.test(name)) {
      throw new CommandError(
        `${name} is a secret. Add it to the Worker's file in .agw/deployments, and send that with:\n` +
          "npx wrangler secret bulk FILE --name WORKER",
      );
    }

    return [name, value?.trim()];
  });

  return Object.fromEntries(entries);
}

/** Has the Worker itself read the settings here first: a wrong one would take a deployment down. */
export async function checkSettings(bindings: Record<string, string>): Promise<void> {
  if (Object.keys(bindings).length === 0) return;

  const { askWorker } = await import("../local/ask-worker.ts");
  const { currentWorker } = await import("../runtime.ts");

  await askWorker(await currentWorker(), bindings, (url) =>
    createClient({ url }).get("/api/health/live"),
  );
}
