import { and, eq, inArray, notExists, type SQL } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { agentKinds, kindOf } from "../agents/kinds.ts";
import { agents } from "../agents/tables.ts";
import type { Database } from "../platform/database.ts";
import { invalidField } from "../platform/fields.ts";
import { newId } from "../platform/ids.ts";
import { found, owned } from "../platform/ownership.ts";
import { type Edited, failIfChanged, recordChanged } from "../platform/preconditions.ts";
import type { Services } from "../platform/services.ts";
import { now } from "../platform/time.ts";
import { explain, writeThenRead } from "../platform/writes.ts";
import type { Provider, ProviderInput } from "./contracts.ts";
import { toEndpoint } from "./endpoint.ts";
import { linkInUse, linkModels } from "./links.ts";
import { keepsSecrets, type ProviderSecrets, sealSecrets } from "./secrets.ts";
import { links, type ProviderType, providers } from "./tables.ts";
import { selectLinks, toLink, toProvider } from "./views.ts";

export async function createProvider(
  services: Services,
  ownerId: string,
  input: ProviderInput,
): Promise<Provider> {
  const { database } = services;
  const row = { id: newId(), ownerId, createTime: now(), ...(await columnsOf(services, input)) };

  return save(database, row, input, [database.insert(providers).values(row)]);
}

export async function updateProvider(
  services: Services,
  ownerId: string,
  edited: Edited,
  input: ProviderInput,
): Promise<Provider> {
  const { id } = edited;
  const { database } = services;
  const misfits = selectMisfits(database, id, input.providerType);

  const [rows, [misfit]] = await database.batch([
    database
      .select()
      .from(providers)
      .where(owned(providers, ownerId, id)),
    misfits,
  ]);
  const stored = found(rows, "provider");

  if (misfit) {
    const { displayName } = kindOf(misfit);
    throw invalidField("providerType", `does not suit the ${displayName} agent ${misfit.name}`);
  }

  const columns = await columnsOf(services, input, stored);
  const checks = failIfChanged(
    database,
    providers,
    edited,
    notExists(misfits),
    // A mask must not bring back a secret that has been replaced since it was read.
    keepsSecrets(columns, stored) ? hasSecrets(stored) : undefined,
  );

  const update = database
    .update(providers)
    .set({ ...columns, updateTime: now() })
    .where(eq(providers.id, id));

  return save(database, stored, input, [...checks, update]);
}

async function columnsOf(
  { settings, vault }: Services,
  input: ProviderInput,
  stored?: ProviderSecrets,
): Promise<Pick<ProviderInput, "name" | "providerType" | "description"> & ProviderSecrets> {
  const { name, providerType, description } = input;
  const endpoint = toEndpoint(settings, providerType, input.endpoint);
  const secrets = await sealSecrets(vault, { ...input, endpoint }, stored);

  return { name, providerType, description, ...secrets };
}

async function save(
  database: Database,
  { id, ownerId }: { id: string; ownerId: string },
  input: ProviderInput,
  writes: BatchItem<"sqlite">[],
): Promise<Provider> {
  const [rows, linkRows] = await writeThenRead(
    database,
    [...writes, ...linkModels(database, id, ownerId, input)],
    [
      database.select().from(providers).where(eq(providers.id, id)),
      selectLinks(database, eq(links.providerId, id)),
    ],
  ).catch(
    explain({
      UNIQUE: () => invalidField("name", "you already have a provider of that name and type"),
      "FOREIGN KEY": linkInUse,
      "NOT NULL": () => recordChanged("provider"),
    }),
  );

  return toProvider(found(rows, "provider"), linkRows.map(toLink));
}

/** An agent on one of the provider's links that could not work with a provider of this type. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
function selectMisfits(database: Database, providerId: string, type: ProviderType) {
  const unsuited = agentKinds.filter(({ providerTypes }) => !providerTypes.includes(type));
  const isUnsuited = inArray(
    agents.externalAgentKind,
    unsuited.map(({ kind }) => kind),
  );

  return database
    .select({ name: agents.name, externalAgentKind: agents.externalAgentKind })
    .from(links)
    .innerJoin(agents, eq(agents.linkId, links.id))
    .where(and(eq(links.providerId, providerId), isUnsuited))
    .limit(1);
}

function hasSecrets({ endpoint, keys, headers }: ProviderSecrets): SQL | undefined {
  return and(
    eq(providers.endpoint, endpoint),
    eq(providers.keys, keys),
    eq(providers.headers, headers),
  );
}
