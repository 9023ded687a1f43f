import { join } from "node:path";
import type { Unstable_RawConfig } from "wrangler";
import { CommandError } from "../failure.ts";
import { readConfig } from "../runtime.ts";
import { packageRoot } from "../wrangler.ts";

export interface Target {
  tenant?: string;
  plane?: "control" | "data";
}

export interface Deployment {
  name: string;
  /** The Worker that holds the conversations. It is `name`, unless this is a control plane. */
  mainName: string;
  config: Unstable_RawConfig;
}

const roles = { control: "ControlPlane", data: "DataPlane" };

/** With its prefix, a name must fit the 63 characters of a workers.dev label. */
const tenantPattern = /^[a-z\d]([a-z\d-]{0,38}[a-z\d])?$/;

/** wrangler.toml, turned into the configuration of one Worker. */
export async function deploymentOf(
  { tenant, plane }: Target,
  settings: Record<string, string>,
): Promise<Deployment> {
  const rawConfig = await readConfig();
  const base = tenant === undefined ? rawConfig : forTenant(rawConfig, tenant);
  const mainName = String(base.name);

  const config: Unstable_RawConfig = {
    ...base,
    // The file is written outside the package, so its paths are absolute.
    main: join(packageRoot, String(base.main)),
    alias:
      base.alias &&
      Object.fromEntries(
        Object.entries(base.alias).map(([name, path]) => [name, join(packageRoot, String(path))]),
      ),
    build: { ...base.build, cwd: packageRoot },
    assets: { ...base.assets, directory: join(packageRoot, String(base.assets?.directory)) },
    // Otherwise a deploy drops every setting that it does not repeat.
    keep_vars: true,
    // A preview address would keep an old version running on today's data.
    preview_urls: false,
    vars: {
      ...base.vars,
      AGW_ON_CLOUDFLARE: "true",
      ...settings,
      ...(plane && { AGW_HOST_ROLE: roles[plane] }),
    },
    ...(plane === "control" && asControlPlane(base, mainName)),
  };

  return { name: String(config.name), mainName, config };
}

/** A tenant takes nothing from wrangler.toml that would tie it to another's data or address. */
function forTenant(config: Unstable_RawConfig, given: string): Unstable_RawConfig {
  const tenant = given.trim().toLowerCase();

  if (!tenantPattern.test(tenant)) {
    throw new CommandError("A tenant's name has 1 to 40 letters, digits and inner hyphens.");
  }

  const name = `${config.name}-${tenant}`;
  const d1_databases = config.d1_databases?.map(({ binding }) => ({
    binding,
    database_name: name,
  }));

  return { ...config, name, d1_databases, vars: {}, route: undefined, routes: undefined };
}

/** A second Worker, on the main one's database and objects. No tenant can have its name. */
function asControlPlane(config: Unstable_RawConfig, mainName: string): Unstable_RawConfig {
  const bindings = (config.durable_objects?.bindings ?? []).map((binding) => ({
    ...binding,
    script_name: mainName,
  }));

  return {
    name: `control-${mainName}`,
    durable_objects: { bindings },
    migrations: [],
    route: undefined,
    routes: undefined,
  };
}
