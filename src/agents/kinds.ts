import { type PermissionMode, permissionModes } from "../conversations/interactions.ts";
import type { Caller } from "../platform/caller.ts";
import { AgwException } from "../platform/errors.ts";
import { type ProviderType, providerTypes } from "../providers/tables.ts";
import { runnersOutOfScope } from "../runners/access.ts";

export const suggestionModes = ["system", "claudeCode", "unsupported"] as const;

/** All that depends on which program runs an agent. */
export interface AgentKind {
  /** The API's `externalAgentKind`. */
  kind: number;
  displayName: string;
  /** Whether it is a program on its owner's machine, which a runner starts. */
  needsRunner: boolean;
  /** What a runner calls that program. If absent, the agent's own name says which one it is. */
  nameOnRunner?: string;
  /** The providers that its model link may lead to. */
  providerTypes: readonly ProviderType[];
  permissionModes: readonly (typeof permissionModes)[number][];
  supportsNoTools: boolean;
  supportsSteer: boolean;
  takesResponseSchema: boolean;
  /** How a client fills its `/` menu. */
  suggestionMode: (typeof suggestionModes)[number];
}

/** The gateway's own loop of model calls and tools. */
export const systemKind: AgentKind = {
  kind: 0,
  displayName: "System",
  needsRunner: false,
  providerTypes,
  permissionModes,
  supportsNoTools: true,
  supportsSteer: true,
  takesResponseSchema: true,
  suggestionMode: "system",
};

/** An agent on another server, which has its own model, tools and rules for approval. */
export const remoteKind: AgentKind = {
  kind: 4,
  displayName: "A2A",
  needsRunner: false,
  providerTypes: [],
  permissionModes: ["fullAccess"],
  supportsNoTools: false,
  supportsSteer: false,
  takesResponseSchema: false,
  suggestionMode: "unsupported",
};

export const externalKinds: AgentKind[] = [
  {
    kind: 1,
    displayName: "Claude Code",
    needsRunner: true,
    nameOnRunner: "claude-code",
    providerTypes: ["Anthropic"],
    permissionModes,
    supportsNoTools: false,
    supportsSteer: false,
    takesResponseSchema: true,
    suggestionMode: "claudeCode",
  },
  {
    kind: 2,
    displayName: "Codex",
    needsRunner: true,
    nameOnRunner: "codex",
    providerTypes: ["OpenAIResponses"],
    permissionModes,
    supportsNoTools: false,
    supportsSteer: false,
    takesResponseSchema: true,
    suggestionMode: "unsupported",
  },
  {
    kind: 3,
    displayName: "Pi",
    needsRunner: true,
    nameOnRunner: "pi",
    providerTypes: ["OpenAIChatCompletions", "OpenAIResponses", "Anthropic"],
    permissionModes: ["fullAccess"],
    supportsNoTools: false,
    supportsSteer: false,
    takesResponseSchema: false,
    suggestionMode: "unsupported",
  },
  remoteKind,
  {
    kind: 5,
    displayName: "ACP",
    needsRunner: true,
    providerTypes: [],
    permissionModes,
    supportsNoTools: false,
    supportsSteer: false,
    takesResponseSchema: true,
    suggestionMode: "unsupported",
  },
];

export const agentKinds = [systemKind, ...externalKinds];

/** The kind of a stored agent. */
export function kindOf({ externalAgentKind }: { externalAgentKind: number }): AgentKind {
  const kind = agentKinds.find(({ kind }) => kind === externalAgentKind);
  if (!kind) throw new Error(`An agent is stored with the unknown kind ${externalAgentKind}.`);

  return kind;
}

export interface Use {
  caller: Caller;
  permissionMode: PermissionMode;
}

/** Why an agent of this kind cannot take such a turn, if it cannot. */
export function refusalOf(kind: AgentKind, use: Use): AgwException | undefined {
  if (kind.needsRunner && use.caller.scope === "run") return runnersOutOfScope();

  // The default mode asks before a tool runs on the user's machine, so the agent must be able to.
  const mode = use.permissionMode ?? (kind.needsRunner ? "alwaysAsk" : "fullAccess");
  if (kind.permissionModes.includes(mode)) return undefined;

  const which = use.permissionMode ? `the permission mode ${mode}` : "the default permission mode";

  return new AgwException(
    "InvalidParam",
    `${kind.displayName} agents cannot run in ${which}. Use fullAccess.`,
  );
}
