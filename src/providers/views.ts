import { eq, getTableColumns, type SQL } from "drizzle-orm";
import { auditOf } from "../platform/audit.ts";
import type { Database } from "../platform/database.ts";
import { maskMap } from "../platform/secret-maps.ts";
import type { Link, Model, Provider } from "./contracts.ts";
import { links, models, providers } from "./tables.ts";

export function toProvider(row: typeof providers.$inferSelect, ownLinks: Link[] = []): Provider {
  const { ownerId, keys, headers, ...fields } = row;
  const audit = auditOf(row);

  const authConfigs = keys.map(({ id, mask, enable }) => ({
    id,
    providerId: row.id,
    authType: "ApiKey" as const,
    apiKey: mask,
    envName: null,
    enable,
    provider: null,
    ...audit,
  }));

  return { ...fields, authConfigs, headers: maskMap(headers), models: ownLinks, ...audit };
}

export function toModel(row: typeof models.$inferSelect): Model {
  const { ownerId, ...fields } = row;

  return { ...fields, providers: [], ...auditOf(row) };
}

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectLinks(database: Database, which: SQL | undefined) {
  return database
    .select({
      ...getTableColumns(links),
      modelName: models.name,
      providerName: providers.name,
      providerType: providers.providerType,
    })
    .from(links)
    .innerJoin(models, eq(models.id, links.modelId))
    .innerJoin(providers, eq(providers.id, links.providerId))
    .where(which)
    .orderBy(links.id);
}

export function toLink(row: Awaited<ReturnType<typeof selectLinks>>[number]): Link {
  const { ownerId, ...fields } = row;

  return { ...fields, model: null, provider: null, ...auditOf(row) };
}
