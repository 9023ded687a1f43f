// Which of an ACP agent's modes a turn runs in.

import type { NewSessionResponse } from "@agentclientprotocol/sdk/unstable";
import type { PromptWork } from "../../runners/protocol.ts";
import { adapterOf } from "./adapters.ts";
import { JobFailure } from "./failure.ts";
import type { AgentRule } from "./rules.ts";

export interface Modes {
  offered: string[];
  /** The one that the session has been opened in. */
  initial?: string;
  /** Present if a mode is set as this configuration option, and not with `session/set_mode`. */
  configId?: string;
}

/** ACP has two ways to offer modes. An agent that has both keeps them in step. */
export function modesOf(
  { modes, configOptions }: Pick<NewSessionResponse, "modes" | "configOptions">,
  rule: AgentRule,
): Modes {
  const option = configOptions?.find(({ category }) => category === "mode");
  const chosen = option && rule.configOptions[option.id]?.toString();

  if (modes) {
    const offered = modes.availableModes.map(({ id }) => id);

    return { offered, initial: chosen ?? modes.currentModeId };
  }
  if (option?.type !== "select") return { offered: [] };

  const choices = option.options.flatMap((entry) => ("group" in entry ? entry.options : entry));
  const offered = choices.map(({ value }) => value);

  return { offered, initial: chosen ?? option.currentValue, configId: option.id };
}

/** Gives nothing if the session stays as it is. */
export function modeFor(
  { isPlanning, isFullAccess }: PromptWork,
  rule: AgentRule,
  { offered, initial }: Modes,
): string | undefined {
  const known = adapterOf(rule)?.modes;

  if (isPlanning) {
    if (known || offered.includes("plan")) return known?.plan ?? "plan";

    throw new JobFailure("RunnerRefused", `${rule.name} has no plan mode. Use the mode execute.`);
  }
  if (known) return isFullAccess ? known.fullAccess : (rule.modeId ?? known.ask);
  if (rule.modeId || !offered.includes("plan")) return rule.modeId;

  if (initial !== "plan") return initial;

  // An earlier turn has left it planning. Any mode but its usual one might ask for no approval.
  const others = offered.filter((id) => id !== "plan");
  if (others.length === 1) return others[0];
  if (others.includes("default")) return "default";

  throw new JobFailure(
    "RunnerRefused",
    `${rule.name} is in plan mode. Set its modeId in the runner's file to the mode to go on in.`,
  );
}
