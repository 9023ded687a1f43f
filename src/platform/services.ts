import { createDatabase, type Database } from "./database.ts";
import type { Env } from "./env.ts";
import type { Log } from "./log.ts";
import { readSettings, requireSecrets, type Settings } from "./settings.ts";
import { createDriver, type Driver } from "./sql/drivers.ts";
import { migratingFirst } from "./sql/migrate.ts";
import { createVault, type Vault } from "./vault.ts";

/** What a request, a command or a turn works with. Cheap to make. */
export interface Services {
  env: Env;
  settings: Settings;
  driver: Driver;
  database: Database;
  vault: Vault;
  log: Log;
}

// A flag and not a shared promise: workerd drops a promise's work when its request is cancelled.
let isMigrated = false;

/** Throws if a setting is wrong or the server is not set up. */
export function createServices(env: Env, log: Log): Services {
  const settings = readSettings(env);
  const vault = createVault(requireSecrets(settings));
  const run = createDriver(env.DATABASE, settings);

  const driver: Driver = async (statements, timeoutMs) => {
    const results = await (isMigrated ? run : migratingFirst(run))(statements, timeoutMs);
    isMigrated = true;

    return results;
  };

  return { env, settings, driver, database: createDatabase(driver), vault, log };
}
