import { join } from "node:path";
import { createClient } from "../../client/index.ts";
import { buildConsole } from "../console-build.ts";
import {
  credentialsPath,
  dataFolder,
  type LocalCredentials,
  randomSecret,
  readJsonFile,
  writePrivateJson,
} from "../data-folder.ts";
import { gatewayVariables, variable } from "../environment.ts";
import { CommandError } from "../failure.ts";
import { workingApiKey } from "../local/api-key.ts";
import { claimDataFolder } from "../local/claim.ts";
import { createOutput } from "../local/output.ts";
import { retireReplacedSecret, rootSecretSettings } from "../local/root-secret.ts";
import { startServer } from "../local/server.ts";
import { setUpStarter, starterName } from "../local/starter.ts";
import { currentWorker } from "../runtime.ts";

const defaultPort = 30816;

export async function serve({ starter }: { starter: boolean }): Promise<void> {
  // Exiting ends workerd and frees the data folder. A turn that was running resumes at next start.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(0));

  const port = readPort();
  const last = await claimDataFolder();
  const adminPassword = variable("AGW_ADMIN_PASSWORD") ?? last?.adminPassword ?? randomSecret(12);
  const serverId = randomSecret(16);

  const settings = {
    AGW_ENVIRONMENT: "Development",
    AGW_ADMIN_PASSWORD: adminPassword,
    ...(await rootSecretSettings(!last)),
    ...gatewayVariables(),
  };

  const output = createOutput();
  await buildConsole();
  const worker = await currentWorker(() => console.error("Building the Worker..."));
  const url = await startServer(worker, { port, serverId, settings, onOutput: output.take });
  const role = await checkHealth(url);
  await retireReplacedSecret();

  const credentials = { url, apiKey: last?.apiKey, adminPassword, serverId };
  await writePrivateJson(credentialsPath, credentials);

  const mayUseDemo = settings.AGW_ENVIRONMENT.toLowerCase() === "development";
  const notes = role === "DataPlane" ? [] : await setUp(credentials, starter, mayUseDemo);

  console.log([`agw-edge is running at ${url}`, ...notes, "Press Ctrl-C to stop."].join("\n"));
  output.open();

  await output.ended;
  throw new CommandError("The Workers runtime has stopped unexpectedly.");
}

function readPort(): number {
  const text = variable("PORT") ?? String(defaultPort);

  if (!/^\d+$/.test(text) || Number(text) > 65_535) {
    throw new CommandError("PORT must be a number from 0 to 65535.");
  }

  return Number(text);
}

/** Throws if a setting is wrong or the database is out of reach. Gives the host role. */
async function checkHealth(url: string): Promise<string> {
  const client = createClient({ url });
  const { hostProfile } = await client.get("/api/health/live");

  await client.get("/api/health/ready").catch(() => {
    throw new CommandError("The gateway cannot use its database. The line above says why.");
  });

  return hostProfile;
}

/** Sees to the API key and the starter agent. Gives the lines that tell the user about them. */
async function setUp(
  credentials: LocalCredentials,
  wantsStarter: boolean,
  mayUseDemo: boolean,
): Promise<string[]> {
  const apiKey = await workingApiKey(credentials);
  await writePrivateJson(credentialsPath, { ...credentials, apiKey });

  if (!apiKey) {
    return [
      `  ${credentialsPath} has no API key, and its password no longer works.`,
      "  To get a new key, start with AGW_ADMIN_PASSWORD set.",
    ];
  }

  const keyNote = `  API key and administrator's password: ${credentialsPath}`;
  if (!wantsStarter) return [keyNote];

  const { url } = credentials;
  const recordPath = join(dataFolder, "starter.json");
  const mayCreate = !(await readJsonFile(recordPath));
  const client = createClient({ url, key: apiKey });

  const model = await setUpStarter(client, { url, mayCreate, mayUseDemo }).catch((cause) => {
    throw new CommandError("The starter agent could not be set up. --no-starter skips it.", {
      cause,
    });
  });
  if (!model) return [keyNote];

  await writePrivateJson(recordPath, { wasCreated: true });

  return [keyNote, `  The agent "${starterName}" runs on ${model}.`];
}
