// All that applying a file will do, worked out before anything is changed.
import type { Client } from "../../client/index.ts";
import { Comparison } from "./comparison.ts";
import type { Entry } from "./entries.ts";
import type { Mistake } from "./file.ts";
import type { Configuration } from "./format.ts";
import type { Inventory } from "./inventory.ts";
import { kinds } from "./kinds/index.ts";
import type { Kind, Known, Stored } from "./kinds/kind.ts";
import { sharedModelFields } from "./kinds/providers.ts";

export interface Change {
  kind: Kind;
  name: string;
  stored: Stored<Entry> | undefined;
  comparison: Comparison;
}

export interface Deletion {
  label: string;
  run(client: Client): Promise<unknown>;
}

export interface Plan {
  /** One for each entry of the file, in the order in which they can be saved. */
  changes: Change[];
  /** In the order in which they can be made. */
  deletions: Deletion[];
  mistakes: Mistake[];
}

export function planOf(configuration: Configuration, inventory: Inventory, prunes: boolean): Plan {
  const known = knownNames(configuration, inventory, prunes);
  const changes: Change[] = [];
  const mistakes = checkSharedModels(configuration);

  for (const kind of kinds) {
    const records = new Map(kind.stored(inventory).map((stored) => [stored.name, stored]));

    for (const [name, given] of Object.entries(configuration[kind.section] ?? {})) {
      const stored = records.get(name);
      const comparison = new Comparison(kind, name, given, stored?.entry, prunes);
      const found = [
        ...comparison.mistakes,
        ...kind.check(comparison.wanted, known, stored?.entry),
      ];

      if (inventory[kind.section].named(name).length > 1) {
        found.push({
          path: [],
          problem: "the gateway has several of this name. Rename one there.",
        });
      }

      changes.push({ kind, name, stored, comparison });
      mistakes.push(
        ...found.map(({ path, problem }) => ({ path: [kind.section, name, ...path], problem })),
      );
    }
  }

  if (!prunes) return { changes, deletions: [], mistakes };

  return {
    changes,
    deletions: deletionsOf(configuration, inventory),
    mistakes: [...mistakes, ...checkStillUsed(configuration, inventory, known)],
  };
}

/** A section that the file does not have is none of its business. */
function deletionsOf(configuration: Configuration, inventory: Inventory): Deletion[] {
  const records = kinds.toReversed().flatMap((kind) => {
    const section = configuration[kind.section];

    return kind
      .stored(inventory)
      .filter(({ name, isBuiltIn }) => section && !isBuiltIn && !Object.hasOwn(section, name))
      .map(({ record, name }) => ({
        label: [`${kind.noun} ${name}`, kind.deletionNote].filter(Boolean).join(", "),
        run: (client: Client) => kind.remove(client, record.id),
      }));
  });

  const links = inventory.links.all
    .filter(({ providerName, modelName }) => {
      const provider = configuration.providers?.[providerName];

      return provider && !Object.hasOwn(provider.models ?? {}, modelName);
    })
    .map(({ id }) => ({
      label: `model ${inventory.links.nameOf(id)}`,
      run: (client: Client) => client.delete("/api/model-providers/{id}", { path: { id } }),
    }));

  return [...records, ...links];
}

function knownNames(configuration: Configuration, inventory: Inventory, prunes: boolean): Known {
  function counts(
    register: Inventory["links" | "mcpServers" | "skills"],
    given: string[] | undefined,
  ): Map<string, number> {
    const kept = prunes && given ? [] : register.names();

    return new Map(
      [...(given ?? []), ...kept].map((name) => [name, register.named(name).length || 1]),
    );
  }

  const { providers, mcpServers } = configuration;
  const models =
    providers &&
    Object.entries(providers).flatMap(([provider, { models = {} }]) =>
      Object.keys(models).map((model) => `${provider}/${model}`),
    );

  // A tool that does not work on this gateway is not listed, but an agent may have it already.
  const toolsInUse = [...inventory.agents.all, ...inventory.projects.all].flatMap(({ tools }) =>
    tools.map(({ definition }) => definition),
  );

  return {
    models: counts(inventory.links, models),
    mcpServers: counts(inventory.mcpServers, mcpServers && Object.keys(mcpServers)),
    skills: counts(inventory.skills, undefined),
    tools: new Map([...inventory.tools, ...toolsInUse].map(({ name }) => [name, 1])),
  };
}

/** Two providers that disagree about one model would undo each other at every apply. */
function checkSharedModels({ providers = {} }: Configuration): Mistake[] {
  const first = new Map<string, { provider: string; value: unknown }>();
  const mistakes: Mistake[] = [];

  for (const [provider, { models = {} }] of Object.entries(providers)) {
    for (const [name, model] of Object.entries(models)) {
      for (const field of sharedModelFields.filter((field) => field in model)) {
        const earlier = first.get(`${field} ${name}`) ?? { provider, value: model[field] };
        first.set(`${field} ${name}`, earlier);

        if (earlier.value !== model[field]) {
          const problem = `must be the same as under ${earlier.provider}: it is one model.`;
          mistakes.push({ path: ["providers", provider, "models", name, field], problem });
        }
      }
    }
  }

  return mistakes;
}

/** Without a section of agents, the gateway's stay, and it refuses to delete their models. */
function checkStillUsed(
  configuration: Configuration,
  { agents, links }: Inventory,
  known: Known,
): Mistake[] {
  if (configuration.agents) return [];

  return agents.all.flatMap(({ name, modelProviderId, summaryModelProviderId }) =>
    [modelProviderId, summaryModelProviderId]
      .flatMap((id) => (id ? links.nameOf(id) : []))
      .filter((model) => !known.models.has(model))
      .map((model) => ({
        path: ["providers"],
        problem: `leaves out ${model}, which the agent ${name} uses.`,
      })),
  );
}
