import { isDeepStrictEqual } from "node:util";
import pMap from "p-map";
import { type Client, ifUnchanged, type Schemas } from "../../../client/index.ts";
import { withoutDefaults } from "../entries.ts";
import type { ModelEntry, ProviderEntry } from "../format.ts";
import type { Inventory } from "../inventory.ts";
import { failingAsPart, type Kind, requireFields, type Saving } from "./kind.ts";

type Link = Schemas["ModelProvider"];
type Key = { apiKey: string | null; enable: boolean };

/** What one provider asks for a model. */
export const defaultTerms = {
  inputPrice: 0,
  outputPrice: 0,
  cacheRead: 0,
  cacheWrite: 0,
  rpsLimit: 0,
};

/** These belong to the model's name, whichever provider serves it, so no entry resets them. */
export const sharedModelFields = [
  "description",
  "maxContextWindowTokens",
  "maxOutputTokens",
] as const;

/** The gateway cuts these off an endpoint. */
const requestPath = /\/(chat\/completions|responses|messages|api\/chat)$/;

export const providers: Kind<ProviderEntry> = {
  section: "providers",
  noun: "provider",
  deletionNote: "with its keys",
  variablePrefix: "PROVIDER",
  secretFields: ["apiKey", "headers"],
  addressField: "endpoint",
  fieldNames: {
    providerType: "type",
    authConfigs: "apiKey",
    modelNames: "models",
    modelLimits: "models",
  },

  defaults: () => ({ description: "", apiKey: null, headers: {}, models: {} }),

  stored: (inventory) =>
    inventory.providers.all.map((provider) => ({
      record: provider,
      name: provider.name,
      entry: {
        type: provider.providerType,
        endpoint: provider.endpoint,
        description: provider.description ?? "",
        apiKey: provider.authConfigs.find(({ enable }) => enable)?.apiKey ?? null,
        headers: provider.headers,
        models: modelsOf(inventory, provider.id),
      },
    })),

  respell(address, stored): string {
    const given = address.href.replace(/\/+$/, "");
    const base = given.replace(requestPath, "");

    return base === stored ? base : given;
  },

  check: (entry) => requireFields(entry, ["type", "endpoint"]),

  async save(saving): Promise<void> {
    const { client, inventory, name, entry, stored } = saving;

    const body = {
      name,
      providerType: entry.type,
      endpoint: entry.endpoint,
      description: entry.description,
      authConfigs: withKeyInUse(
        inventory.providers.named(name)[0]?.authConfigs ?? [],
        entry.apiKey,
      ),
      headers: entry.headers,
      modelNames: Object.keys(entry.models),
      modelLimits: Object.fromEntries(Object.entries(entry.models).flatMap(limitsOf)),
    };

    const saved = await (stored
      ? client.put("/api/providers/{id}", { ...ifUnchanged(stored.record), body })
      : client.post("/api/providers", { body }));

    await saveModels(saving, saved.models);
  },

  remove: (client, id) => client.delete("/api/providers/{id}", { path: { id } }),
};

function modelsOf({ links, models }: Inventory, providerId: string): ProviderEntry["models"] {
  const entries = links.all
    .filter((link) => link.providerId === providerId)
    .map((link) => [link.modelName, entryOf(link, models.named(link.modelName)[0])] as const)
    .sort(([one], [other]) => (one < other ? -1 : 1));

  return Object.fromEntries(entries);
}

function entryOf(link: Link, model: Schemas["Model"] | undefined): ModelEntry {
  return {
    description: model?.description ?? "",
    maxContextWindowTokens: model?.maxContextWindowTokens,
    maxOutputTokens: model?.maxOutputTokens,
    ...termsOf(link),
  };
}

function termsOf(given: ModelEntry): Schemas["ModelProviderUpdate"] {
  const { inputPrice, outputPrice, cacheRead, cacheWrite, rpsLimit } = given;

  return { inputPrice, outputPrice, cacheRead, cacheWrite, rpsLimit };
}

function limitsOf([name, model]: [string, ModelEntry]): [string, Schemas["ModelLimits"]][] {
  const { maxContextWindowTokens, maxOutputTokens } = model;

  return maxContextWindowTokens && maxOutputTokens
    ? [[name, { maxContextWindowTokens, maxOutputTokens }]]
    : [];
}

/** The file has only the key in use, which is the first enabled one. Spare keys stay. */
function withKeyInUse(stored: Key[], apiKey: string | null): Key[] {
  const keys = stored.map(({ apiKey, enable }) => ({ apiKey, enable }));
  if (!apiKey) return keys.filter(({ enable }) => !enable);

  const index = keys.findIndex(({ enable }) => enable);
  const key = { apiKey, enable: true };

  return index < 0 ? [key, ...keys] : keys.with(index, key);
}

/** Saving the provider has made its models and links. This sets what the plan changes in them. */
async function saveModels(saving: Saving<ProviderEntry>, links: Link[]): Promise<void> {
  const { client, entry, stored } = saving;
  const listed = await client.get("/api/models").catch(failingAsPart("models"));
  const models = new Map(listed.map((model) => [model.id, model]));

  // Only the changes: another provider of the same model may just have set its other fields.
  const changesOf = ({ modelName }: Link): ModelEntry =>
    withoutDefaults(entry.models[modelName] ?? {}, stored?.entry.models[modelName] ?? {});

  const save = (link: Link): Promise<void> =>
    saveModel(client, link, models.get(link.modelId), changesOf(link)).catch(
      failingAsPart("models", link.modelName),
    );

  await pMap(links, save, { concurrency: 6 });
}

async function saveModel(
  client: Client,
  link: Link,
  model: Schemas["Model"] | undefined,
  changes: ModelEntry,
): Promise<void> {
  const now = entryOf(link, model);
  const wanted = { ...now, ...changes };

  if (model && sharedModelFields.some((field) => wanted[field] !== now[field])) {
    await client.put("/api/models/{id}", { path: { id: model.id }, body: { ...model, ...wanted } });
  }

  if (!isDeepStrictEqual(termsOf(wanted), termsOf(now))) {
    await client.put("/api/model-providers/{id}", { path: { id: link.id }, body: termsOf(wanted) });
  }
}
