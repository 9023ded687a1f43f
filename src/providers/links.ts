import { and, eq, exists, notInArray, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { type Database, inList } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { now } from "../platform/time.ts";
import type { ProviderInput } from "./contracts.ts";
import { limitsForNewModels } from "./model-limits.ts";
import { links, models, providers } from "./tables.ts";

/** What a failed foreign key means when links are deleted, directly or by cascade. */
export function linkInUse(): AgwException {
  return new AgwException(
    "ModelProviderInUse",
    "An agent uses a model link that this would remove. Give that agent another model first.",
  );
}

/**
 * Makes `modelNames` the provider's complete set of models. The statements change nothing if the
 * provider has been deleted meanwhile.
 */
export function linkModels(
  database: Database,
  providerId: string,
  ownerId: string,
  input: ProviderInput,
): BatchItem<"sqlite">[] {
  const { modelNames } = input;
  if (!modelNames) return [];

  const limitsFor = limitsForNewModels(input);
  const entries = modelNames.map((name) => ({
    name,
    modelId: newId(),
    linkId: newId(),
    ...limitsFor(name),
  }));

  // One parameter holds every row, since D1 binds at most 100.
  const wanted = sql`json_each(${JSON.stringify(entries)}) as wanted`;
  const field = (name: keyof (typeof entries)[number]): SQL => sql`wanted.value ->> ${name}`;
  const provider = database
    .select({ id: providers.id })
    .from(providers)
    .where(eq(providers.id, providerId));
  const providerExists = exists(provider);

  const newModels = database
    .select({
      id: field("modelId").as("id"),
      ownerId: constant(ownerId),
      createTime: constant(now()),
      updateTime: constant(null),
      name: field("name").as("name"),
      description: constant(null),
      maxContextWindowTokens: field("maxContextWindowTokens").as("window"),
      maxOutputTokens: field("maxOutputTokens").as("output"),
    })
    .from(wanted)
    .where(providerExists);

  // A cross join keeps its order, so each name is one look-up in the index of models.
  const newLinks = database
    .select({
      id: field("linkId").as("id"),
      ownerId: models.ownerId,
      createTime: constant(now()),
      updateTime: constant(null),
      modelId: models.id,
      providerId: constant(providerId),
      inputPrice: constant(0),
      outputPrice: constant(0),
      cacheRead: constant(0),
      cacheWrite: constant(0),
      rpsLimit: constant(0),
    })
    .from(wanted)
    .crossJoin(models)
    .where(and(providerExists, eq(models.ownerId, ownerId), eq(models.name, field("name"))));

  const wantedIds = database
    .select({ id: models.id })
    .from(models)
    .where(and(eq(models.ownerId, ownerId), inList(models.name, modelNames)));

  return [
    database
      .delete(links)
      .where(and(eq(links.providerId, providerId), notInArray(links.modelId, wantedIds))),
    database.insert(models).select(newModels).onConflictDoNothing(),
    database.insert(links).select(newLinks).onConflictDoNothing(),
  ];
}

function constant(value: string | number | null): SQL.Aliased {
  return sql`${value}`.as("constant");
}
