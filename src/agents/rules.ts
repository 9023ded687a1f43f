import { AgwException, type ErrorName } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { isJsonObject, parseJson } from "../platform/json.ts";
import type { AgentUpdate, NewAgent } from "./contracts.ts";
import { type AgentKind, externalKinds, remoteKind, systemKind } from "./kinds.ts";

// What each kind of agent takes, and what a field that is left out means for it.

/** An External agent's `extra` when none is given. */
export const defaultExtra = "{}";

/** Sharing, and the settings of the gateway's own loop, which another program would not heed. */
const onlyForSystem = [
  "isShared",
  "modelOptions",
  "maxSteps",
  "toolPolicies",
  "enableSummary",
  "summaryModelProviderId",
] as const;

/** What an update of an External agent may not mention, even as null. */
const fixedForExternal = [
  "systemPrompt",
  "tools",
  "mcpToolServerIds",
  "skillIds",
  "connectionIds",
  "enableSummary",
  "summaryModelProviderId",
] as const;

const requiredForSystem = [
  "displayName",
  "description",
  "systemPrompt",
  "modelProviderId",
] as const;

export function kindOfNew({ type, externalAgentKind }: NewAgent): AgentKind {
  const choices = type === 0 ? [systemKind] : externalKinds;
  const kind = choices.find(({ kind }) => kind === externalAgentKind);
  if (kind) return kind;

  const listed = choices.map(({ kind, displayName }) => `${kind} (${displayName})`).join(" or ");
  throw invalidField("externalAgentKind", `must be ${listed} when type is ${type}`);
}

/** Checks a new agent. It has no stored value to keep, so a field that is left out is null. */
export function settingsOfNew(kind: AgentKind, input: NewAgent): AgentUpdate {
  return checked(kind, {
    ...input,
    modelProviderId: input.modelProviderId ?? null,
    extra: input.extra ?? null,
    a2aEndpoint: input.a2aEndpoint ?? null,
  });
}

/** Checks an update. In the result, only a field that keeps its value is undefined. */
export function changesOf(kind: AgentKind, input: AgentUpdate): AgentUpdate {
  if (kind !== systemKind) {
    const fixed = fixedForExternal.find((field) => input[field] !== undefined);
    if (fixed) throw invalidField(fixed, "cannot be changed on an External agent");

    return checked(kind, input);
  }

  const missing = requiredForSystem.find((field) => input[field] === undefined);
  if (missing) throw invalidField(missing, "is required");

  return checked(kind, {
    ...input,
    tools: input.tools ?? [],
    mcpToolServerIds: input.mcpToolServerIds ?? [],
    skillIds: input.skillIds ?? [],
    environmentVariables: input.environmentVariables ?? {},
    enableSummary: input.enableSummary ?? false,
    summaryModelProviderId: input.summaryModelProviderId ?? null,
  });
}

function checked(kind: AgentKind, input: AgentUpdate): AgentUpdate {
  const responseSchema = checkedSchema(kind, input.responseSchema);

  if (kind === remoteKind) checkRemote(input);
  else if (input.a2aEndpoint) throw invalidField("a2aEndpoint", "is only for A2A agents");

  if (kind === systemKind) {
    if (input.modelProviderId === null) {
      const problem = "a System agent needs a model link";
      throw invalidField("modelProviderId", problem, "SystemAgentRequiresModelProvider");
    }

    return { ...input, responseSchema, extra: undefined };
  }

  const misplaced = onlyForSystem.find((field) => input[field]);
  if (misplaced) throw invalidField(misplaced, "is only for System agents");

  if (input.extra) requireJsonObject("extra", input.extra, "InvalidAgentExtraSettings");
  const extra = input.extra === undefined ? undefined : input.extra || defaultExtra;

  return { ...input, responseSchema, extra };
}

function checkRemote(input: AgentUpdate): void {
  const { a2aEndpoint, modelProviderId, extra, environmentVariables } = input;
  const misplaced = (field: string): AgwException =>
    invalidField(field, "is not for A2A agents, which run on another server");

  if (a2aEndpoint === null) throw invalidField("a2aEndpoint", "is required for an A2A agent");
  if (modelProviderId) throw misplaced("modelProviderId");
  if (extra && extra !== defaultExtra) throw misplaced("extra");
  if (Object.keys(environmentVariables ?? {}).length > 0) throw misplaced("environmentVariables");
}

function checkedSchema(
  kind: AgentKind,
  text: string | null | undefined,
): string | null | undefined {
  if (text === undefined) return undefined;
  if (!text) return null;

  if (!kind.takesResponseSchema) {
    throw invalidField("responseSchema", `a ${kind.displayName} agent cannot have one`);
  }
  requireJsonObject("responseSchema", text, "InvalidParam");

  return text;
}

function requireJsonObject(field: string, text: string, kind: ErrorName): void {
  let value: unknown;
  try {
    value = parseJson(text, "the text");
  } catch (error) {
    if (!(error instanceof AgwException)) throw error;
    throw invalidField(field, error.message.replace(/\.$/, ""), kind);
  }

  if (!isJsonObject(value)) throw invalidField(field, "must be a JSON object", kind);
}
