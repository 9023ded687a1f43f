import { join } from "node:path";
import { dataFolder, randomSecret, readJsonFile, writePrivateJson } from "../data-folder.ts";
import { CommandError } from "../failure.ts";
import { askWrangler } from "../wrangler.ts";
import type { Deployment } from "./config.ts";

type Secrets = Record<string, string>;

/** The secrets without which a gateway does not start, and how many random bytes each gets. */
const required = { AGW_SECRET: 32, AGW_ADMIN_PASSWORD: 12 };

/** Cloudflare never shows a secret again, so this file is the only copy. */
export function secretsPathOf({ mainName }: Deployment): string {
  return join(dataFolder, "deployments", `${mainName}.json`);
}

/** The names of a Worker's secrets. Gives nothing if there is no such Worker. */
export async function listSecrets(worker: string, config: string): Promise<string[] | undefined> {
  try {
    const output = await askWrangler("secret", "list", "--name", worker, "--config", config);
    const secrets: { name: string }[] = JSON.parse(output.slice(output.search(/^\[/m)));

    return secrets.map(({ name }) => name);
  } catch (error) {
    // Only this answer means "no secrets". To guess so after any other would replace them.
    if (String(error).includes(`Worker "${worker}" not found`)) return undefined;
    throw error;
  }
}

/** What the main Worker lacks: from the file, or else new and written there before it is used. */
export async function secretsForMain(deployment: Deployment, existing: string[]): Promise<Secrets> {
  const missing = Object.entries(required).filter(([name]) => !existing.includes(name));
  if (missing.length === 0) return {};

  const path = secretsPathOf(deployment);
  const kept = await readJsonFile<Secrets>(path);
  const secrets = Object.fromEntries(
    missing.map(([name, bytes]) => [name, kept?.[name] ?? randomSecret(bytes)]),
  );

  await writePrivateJson(path, { ...kept, ...secrets });

  return secrets;
}

/** What a control plane lacks of the main Worker's secrets. New values would not match those. */
export async function secretsForControlPlane(
  deployment: Deployment,
  existing: string[],
  ofMain: string[] | undefined,
): Promise<Secrets> {
  const { mainName } = deployment;
  if (!ofMain) throw new CommandError(`Deploy ${mainName} first, with --plane data.`);

  const path = secretsPathOf(deployment);
  const kept = await readJsonFile<Secrets>(path);
  const secrets: Secrets = {};

  for (const name of ofMain.filter((name) => !existing.includes(name))) {
    const value = kept?.[name];
    if (!value) {
      throw new CommandError(`Both planes need ${mainName}'s ${name}. Add it to ${path}.`);
    }

    secrets[name] = value;
  }

  return secrets;
}
