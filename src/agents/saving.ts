import { and, eq, inArray, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import type { Caller } from "../platform/caller.ts";
import type { Database } from "../platform/database.ts";
import { AgwException, type ErrorName } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { newId } from "../platform/ids.ts";
import { found, owned, ownedAmong } from "../platform/ownership.ts";
import { type Edited, failIfChanged, recordChanged } from "../platform/preconditions.ts";
import { sealMap } from "../platform/secret-maps.ts";
import type { Services } from "../platform/services.ts";
import { now } from "../platform/time.ts";
import { explain, writeThenRead } from "../platform/writes.ts";
import { links, type ProviderType, providers } from "../providers/tables.ts";
import { selectLinks } from "../providers/views.ts";
import { sharedAgentNeedsRunner } from "../tools/mcp/stdio.ts";
import { replaceBindings, requireBindable, selectBindable } from "./bindings.ts";
import type { Agent, AgentUpdate, NewAgent } from "./contracts.ts";
import { type AgentKind, kindOf } from "./kinds.ts";
import { toStoredEndpoint } from "./remote/endpoint.ts";
import { changesOf, kindOfNew, settingsOfNew } from "./rules.ts";
import { checkMayShare, releaseSharedName } from "./sharing.ts";
import { agents } from "./tables.ts";
import { agentHolder, selectAgents, toAgent } from "./views.ts";

const linkFields = ["modelProviderId", "summaryModelProviderId"] as const;

export async function createAgent(
  services: Services,
  caller: Caller,
  input: NewAgent,
): Promise<Agent> {
  const { database, vault } = services;
  checkMayShare(caller, input);

  const ownerId = caller.userId;
  const kind = kindOfNew(input);
  const settings = settingsOfNew(kind, input);

  const [ownLinks, bindable] = await database.batch([
    selectOwnLinks(database, ownerId, settings),
    selectBindable(database, ownerId, settings),
  ]);
  requireLinks(kind, settings, ownLinks, "InvalidParam");
  requireBindable(settings, bindable);
  if (settings.isShared) requireNoRunner(bindable);

  const id = newId();
  const name = input.name || id;
  const insert = database.insert(agents).values({
    ...columnsOf(database, kind, settings),
    id,
    ownerId,
    createTime: now(),
    name,
    externalAgentKind: kind.kind,
    enable: true,
    displayName: input.displayName,
    description: input.description,
    systemPrompt: input.systemPrompt,
    enableSummary: settings.enableSummary ?? false,
    tools: settings.tools ?? [],
    environmentVariables: await sealMap(vault, settings.environmentVariables ?? {}),
    a2aEndpoint: input.a2aEndpoint && (await toStoredEndpoint(services, input.a2aEndpoint)),
  });

  return save(database, { id, name }, [insert], settings, "InvalidParam");
}

export async function updateAgent(
  services: Services,
  caller: Caller,
  edited: Edited,
  input: AgentUpdate,
): Promise<Agent> {
  const { id } = edited;
  const { database, vault } = services;
  const ownerId = caller.userId;
  const [rows, ownLinks, bindable] = await database.batch([
    database
      .select({
        name: agents.name,
        isShared: agents.isShared,
        externalAgentKind: agents.externalAgentKind,
        sealed: agents.environmentVariables,
        endpoint: agents.a2aEndpoint,
      })
      .from(agents)
      .where(owned(agents, ownerId, id)),
    selectOwnLinks(database, ownerId, input),
    selectBindable(database, ownerId, input),
  ]);

  const stored = found(rows, "agent");
  checkMayShare(caller, input);

  const kind = kindOf(stored);
  const changes = changesOf(kind, input);
  requireLinks(kind, changes, ownLinks, "ResourceNotFound");
  requireBindable(changes, bindable);
  if (changes.isShared ?? stored.isShared) requireNoRunner(bindable);

  const variables = changes.environmentVariables;
  const update = database
    .update(agents)
    .set({
      ...columnsOf(database, kind, changes),
      environmentVariables:
        variables === undefined ? undefined : await sealMap(vault, variables ?? {}, stored.sealed),
      a2aEndpoint:
        input.a2aEndpoint && (await toStoredEndpoint(services, input.a2aEndpoint, stored.endpoint)),
      updateTime: now(),
    })
    .where(eq(agents.id, id));

  const writes = [...failIfChanged(database, agents, edited), update];

  return save(database, { id, name: stored.name }, writes, changes, "ResourceNotFound");
}

function requireNoRunner(bindable: { needsRunner: boolean }[]): void {
  if (bindable.some(({ needsRunner }) => needsRunner)) {
    throw sharedAgentNeedsRunner("mcpToolServerIds");
  }
}

/** drizzle leaves a column alone whose value is undefined. */
function columnsOf(
  database: Database,
  kind: AgentKind,
  settings: AgentUpdate,
): Partial<Omit<typeof agents.$inferInsert, "linkId">> & { linkId?: SQL | null } {
  const linkId = settings.modelProviderId;

  return {
    isShared: settings.isShared,
    displayName: settings.displayName,
    description: settings.description,
    systemPrompt: settings.systemPrompt,
    linkId: typeof linkId === "string" ? whileSuitable(database, kind, linkId) : linkId,
    modelOptions: settings.modelOptions,
    maxSteps: settings.maxSteps,
    enableSummary: settings.enableSummary,
    summaryLinkId: settings.summaryModelProviderId,
    tools: settings.tools ?? undefined,
    toolPolicies: settings.toolPolicies,
    extra: settings.extra,
    responseSchema: settings.responseSchema,
  };
}

/** The link's id, or one that fails the foreign key if its provider has changed type meanwhile. */
function whileSuitable(database: Database, kind: AgentKind, linkId: string): SQL {
  const suitable = database
    .select({ id: links.id })
    .from(links)
    .innerJoin(providers, eq(providers.id, links.providerId))
    .where(and(eq(links.id, linkId), inArray(providers.providerType, kind.providerTypes)));

  return sql`coalesce(${suitable}, '')`;
}

function selectOwnLinks(
  database: Database,
  ownerId: string,
  settings: AgentUpdate,
): ReturnType<typeof selectLinks> {
  const ids = linkFields.flatMap((field) => settings[field] ?? []);

  return selectLinks(database, ownedAmong(links, ownerId, ids));
}

/** AGW answers an unknown link with one code on create, and with another on update. */
function requireLinks(
  kind: AgentKind,
  settings: AgentUpdate,
  ownLinks: { id: string; providerType: ProviderType }[],
  unknownLink: ErrorName,
): void {
  for (const field of linkFields.filter((field) => settings[field])) {
    const link = ownLinks.find(({ id }) => id === settings[field]);
    if (!link) {
      throw invalidField(field, "is not a link that /api/model-providers lists", unknownLink);
    }

    if (!kind.providerTypes.includes(link.providerType)) {
      const problem = `${kind.displayName} agents cannot use a provider of type ${link.providerType}`;
      throw invalidField(field, problem);
    }
  }
}

async function save(
  database: Database,
  { id, name }: { id: string; name: string },
  rowWrites: BatchItem<"sqlite">[],
  settings: AgentUpdate,
  unknownLink: ErrorName,
): Promise<Agent> {
  const writes = [...rowWrites, ...replaceBindings(database, agentHolder, id, settings)];
  if (settings.isShared) writes.unshift(releaseSharedName(database, name));

  const clash = settings.isShared
    ? "you already have an agent of that name, or another administrator shares one"
    : "you already have an agent of that name";

  const [rows] = await writeThenRead(database, writes, [
    selectAgents(database, eq(agents.id, id)),
  ]).catch(
    explain({
      UNIQUE: () => invalidField("name", clash),
      "NOT NULL": () => recordChanged("agent"),
      "FOREIGN KEY": () =>
        new AgwException(unknownLink, "The model link has been deleted or changed meanwhile."),
    }),
  );

  return toAgent(found(rows, "agent"));
}
