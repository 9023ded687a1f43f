import { isDeepStrictEqual } from "node:util";
import { ifUnchanged, type Schemas } from "../../../client/index.ts";
import type { Mistake } from "../file.ts";
import { type AgentEntry, agentKinds } from "../format.ts";
import type { Inventory } from "../inventory.ts";
import {
  checkEquipment,
  equipmentBody,
  equipmentFieldNames,
  equipmentOf,
  noEquipment,
} from "./equipment.ts";
import { failingAsPart, type Kind, requireFields, requireKnown, type Saving } from "./kind.ts";

type Body = Omit<Schemas["NewAgent"], "name" | "type" | "externalAgentKind">;

/** Sent in place of a secret, this keeps the stored one. */
const mask = "********";

export const agents: Kind<AgentEntry> = {
  section: "agents",
  noun: "agent",
  variablePrefix: "AGENT",
  secretFields: ["environmentVariables", "credentials"],
  addressField: "cardUrl",
  fieldNames: {
    ...equipmentFieldNames,
    a2aEndpoint: "cardUrl",
    externalAgentKind: "kind",
    isShared: "shared",
    modelProviderId: "model",
    summaryModelProviderId: "summaryModel",
  },

  defaults: (name) => ({
    kind: "system",
    displayName: name,
    description: "",
    enabled: true,
    shared: false,
    model: null,
    modelOptions: null,
    systemPrompt: "",
    maxSteps: null,
    responseSchema: null,
    enableSummary: false,
    summaryModel: null,
    ...noEquipment,
    toolPolicies: {},
    extra: {},
    cardUrl: null,
    credentials: {},
  }),

  stored: (inventory) =>
    inventory.agents.all.map((agent) => ({
      record: agent,
      name: agent.name,
      entry: entryOf(inventory, agent),
    })),

  check: (entry, known, stored) => [
    ...checkKind(entry, stored),
    ...checkEquipment(entry, known),
    ...(["model", "summaryModel"] as const).flatMap((field) =>
      entry[field] ? requireKnown([field], entry[field], known.models) : [],
    ),
  ],

  async save(saving): Promise<void> {
    const { id: agentId, enable } = await saveSettings(saving);
    const body = { agentId, enable: saving.entry.enabled };

    if (enable === body.enable) return;

    await saving.client.put("/api/agents/enabled", { body }).catch(failingAsPart("enabled"));
  },

  remove: (client, id) => client.delete("/api/agents/{id}", { path: { id } }),
};

function entryOf(inventory: Inventory, agent: Schemas["Agent"]): AgentEntry {
  const modelOf = (id: string | null): string | null => id && inventory.links.nameOf(id);

  return {
    kind: agentKinds[agent.externalAgentKind] ?? "system",
    displayName: agent.displayName,
    description: agent.description,
    enabled: agent.enable,
    shared: agent.isShared,
    model: modelOf(agent.modelProviderId),
    modelOptions: agent.modelOptions,
    systemPrompt: agent.systemPrompt,
    maxSteps: agent.maxSteps,
    responseSchema: JSON.parse(agent.responseSchema ?? "null"),
    enableSummary: agent.enableSummary,
    summaryModel: modelOf(agent.summaryModelProviderId),
    ...equipmentOf(inventory, agent, agent.agentMcpToolServers, agent.agentSkillRelations),
    toolPolicies: agent.toolPolicies ?? {},
    extra: JSON.parse(agent.extra ?? "{}"),
    cardUrl: agent.a2aEndpoint?.cardUrl ?? null,
    credentials: Object.fromEntries(
      (agent.a2aEndpoint?.credentialHeaderNames ?? []).map(({ origin, names }) => [
        origin,
        Object.fromEntries(names.map((name) => [name, mask])),
      ]),
    ),
  };
}

function checkKind(entry: AgentEntry, stored: AgentEntry | undefined): Mistake[] {
  if (stored && stored.kind !== entry.kind) {
    return [{ path: ["kind"], problem: `is ${stored.kind} on the gateway, and cannot change.` }];
  }
  if (entry.kind === "a2a" || Object.keys(entry.credentials).length > 0) {
    return requireFields(entry, ["cardUrl"]);
  }
  if (entry.kind !== "system") return [];

  return Object.keys(entry.extra).length > 0
    ? [{ path: ["extra"], problem: "is not for an agent of the kind system." }]
    : requireFields(entry, ["model"]);
}

function saveSettings(saving: Saving<AgentEntry>): Promise<Schemas["Agent"]> {
  const { client, inventory, name, entry, stored } = saving;
  const body = bodyOf(inventory, entry);
  const externalAgentKind = agentKinds.indexOf(entry.kind);

  if (!stored) {
    const type = entry.kind === "system" ? 0 : 1;

    return client.post("/api/agents", { body: { ...body, name, type, externalAgentKind } });
  }

  // A System agent is replaced. Any other is patched, and refuses even the mention of some fields.
  const before = bodyOf(inventory, stored.entry);
  const changes = Object.entries(body).filter(
    ([field, value]) => !isDeepStrictEqual(value, Reflect.get(before, field)),
  );

  return client.put("/api/agents/{id}", {
    ...ifUnchanged(stored.record),
    body: entry.kind === "system" ? body : Object.fromEntries(changes),
  });
}

function bodyOf(inventory: Inventory, entry: AgentEntry): Body {
  const { displayName, description, systemPrompt, maxSteps, enableSummary, cardUrl } = entry;
  const credentials = Object.entries(entry.credentials).map(([origin, headers]) => ({
    origin,
    headers,
  }));
  const linkOf = (name: string | null): string | null => name && inventory.links.idOf(name);

  return {
    displayName,
    description,
    systemPrompt,
    maxSteps,
    enableSummary,
    ...equipmentBody(inventory, entry),
    isShared: entry.shared,
    modelProviderId: linkOf(entry.model),
    summaryModelProviderId: linkOf(entry.summaryModel),
    modelOptions: entry.modelOptions,
    toolPolicies: Object.keys(entry.toolPolicies).length > 0 ? entry.toolPolicies : null,
    responseSchema: entry.responseSchema && JSON.stringify(entry.responseSchema, null, 2),
    extra: JSON.stringify(entry.extra),
    a2aEndpoint: cardUrl ? { cardUrl, credentials } : null,
  };
}
