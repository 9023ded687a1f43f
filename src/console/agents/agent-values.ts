// An agent as its form holds it, and as the API takes it.

import type { Schemas } from "agw-edge/client";
import { numberOf, textOfNumber } from "../forms/number-field.tsx";
import { mapOf, type Pair, pairsOf } from "../forms/pairs-field.tsx";
import { type EquipmentValues, equipmentOf, toolsOf } from "./equipment.tsx";
import { endpointOf, type RemoteValues, remoteValuesOf } from "./remote-values.ts";

type Agent = Schemas["Agent"];

/** Values of `externalAgentKind`. Any other is a coding agent. */
export const kinds = { system: "0", remote: "4" };

export interface AgentValues extends EquipmentValues, RemoteValues {
  externalAgentKind: string;
  name: string;
  displayName: string;
  description: string;
  isShared: boolean;
  systemPrompt: string;
  modelProviderId: string;
  temperature: string;
  reasoningEffort: NonNullable<Schemas["ModelOptions"]["reasoningEffort"]> | "";
  /** The other options, as JSON. */
  modelOptions: string;
  maxSteps: string;
  toolPolicies: Pair<Schemas["ToolPolicy"]>[];
  responseSchema: string;
  enableSummary: boolean;
  summaryModelProviderId: string;
}

export function valuesOf(agent?: Agent): AgentValues {
  const { temperature, reasoningEffort, ...options } = agent?.modelOptions ?? {};

  return {
    ...equipmentOf(agent?.tools, agent?.agentMcpToolServers, agent?.agentSkillRelations),
    ...remoteValuesOf(agent?.a2aEndpoint),
    externalAgentKind: `${agent?.externalAgentKind ?? kinds.system}`,
    name: agent?.name ?? "",
    displayName: agent?.displayName ?? "",
    description: agent?.description ?? "",
    isShared: agent?.isShared ?? false,
    systemPrompt: agent?.systemPrompt ?? "",
    modelProviderId: agent?.modelProviderId ?? "",
    temperature: textOfNumber(temperature),
    reasoningEffort: reasoningEffort ?? "",
    modelOptions: Object.keys(options).length > 0 ? JSON.stringify(options, null, 2) : "",
    maxSteps: textOfNumber(agent?.maxSteps),
    toolPolicies: pairsOf(agent?.toolPolicies),
    responseSchema: agent?.responseSchema ?? "",
    enableSummary: agent?.enableSummary ?? false,
    summaryModelProviderId: agent?.summaryModelProviderId ?? "",
  };
}

/** Only the fields that an agent of this kind takes. */
export function settingsOf(values: AgentValues, stored?: Agent): Schemas["AgentUpdate"] {
  const { externalAgentKind, displayName, description } = values;
  if (externalAgentKind === kinds.remote) {
    return { displayName, description, a2aEndpoint: endpointOf(values) };
  }

  const settings = {
    displayName,
    description,
    modelProviderId: values.modelProviderId || null,
    responseSchema: values.responseSchema.trim() || null,
  };
  if (externalAgentKind !== kinds.system) return settings;

  return {
    ...settings,
    isShared: values.isShared,
    systemPrompt: values.systemPrompt,
    modelOptions: modelOptionsOf(values),
    maxSteps: numberOf(values.maxSteps),
    tools: toolsOf(values.tools, stored?.tools),
    mcpToolServerIds: values.mcpToolServerIds,
    skillIds: values.skillIds,
    toolPolicies: values.toolPolicies.length > 0 ? mapOf(values.toolPolicies) : null,
    enableSummary: values.enableSummary,
    summaryModelProviderId: values.summaryModelProviderId || null,
    // Nothing uses them, so the form does not offer them. Left out, they would be cleared.
    environmentVariables: stored?.environmentVariables,
  };
}

function modelOptionsOf({
  temperature,
  reasoningEffort,
  modelOptions,
}: AgentValues): Schemas["ModelOptions"] | null {
  const options = {
    ...JSON.parse(modelOptions.trim() || "{}"),
    ...(temperature.trim() && { temperature: Number(temperature) }),
    ...(reasoningEffort && { reasoningEffort }),
  };

  return Object.keys(options).length > 0 ? options : null;
}
