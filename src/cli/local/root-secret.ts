import { join } from "node:path";
import { dataFolder, randomSecret, readJsonFile, writePrivateJson } from "../data-folder.ts";
import { variable } from "../environment.ts";
import { CommandError } from "../failure.ts";

const secretPath = join(dataFolder, "secret.json");

/** The generated secret, under the one name or, once the user has given their own, the other. */
interface Kept {
  AGW_SECRET?: string;
  AGW_PREVIOUS_SECRET?: string;
}

/** A generated secret is kept in the data folder. One that the user gives is never written down. */
export async function rootSecretSettings(isFirstStart: boolean): Promise<Record<string, string>> {
  const given = variable("AGW_SECRET");
  const kept = await readJsonFile<Kept>(secretPath);
  const previous = kept?.AGW_SECRET ?? kept?.AGW_PREVIOUS_SECRET;

  if (given) return { AGW_SECRET: given, ...(previous && { AGW_PREVIOUS_SECRET: previous }) };
  if (kept?.AGW_SECRET) return { AGW_SECRET: kept.AGW_SECRET };

  if (kept || !isFirstStart) {
    throw new CommandError(
      `The data in ${dataFolder} is encrypted with an AGW_SECRET that is not kept there. Set it.`,
    );
  }

  const generated = { AGW_SECRET: randomSecret(32) };
  await writePrivateJson(secretPath, generated);

  return generated;
}

/**
 * For when the gateway has accepted its settings. A later start that forgets AGW_SECRET must not
 * go back to encrypting with the generated one, which may have been replaced because it leaked.
 */
export async function retireReplacedSecret(): Promise<void> {
  const given = variable("AGW_SECRET");
  const generated = (await readJsonFile<Kept>(secretPath))?.AGW_SECRET;

  if (given && generated && given !== generated) {
    await writePrivateJson(secretPath, { AGW_PREVIOUS_SECRET: generated });
  }
}
