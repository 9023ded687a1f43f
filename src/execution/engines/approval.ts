// Whether a call may run without asking: the owner's policy, then the caller's mode, then grants.

import { sha256 } from "hono/utils/crypto";
import type { ApprovalScope } from "../../conversations/interactions.ts";
import { canonicalJson } from "../../platform/json.ts";
import type { Arguments, OfferedTool } from "../tools/tool.ts";
import type { RunningTurn } from "./engine.ts";

/** Beyond this many, the oldest grant is forgotten and the user is asked again. */
const maxGrants = 200;

type Gated = Pick<OfferedTool, "id" | "approval">;

export async function needsApproval(
  turn: RunningTurn,
  tool: Gated,
  values: Arguments,
): Promise<boolean> {
  const { permissionMode } = turn;
  const wantsToBeAsked = permissionMode === "alwaysAsk" || permissionMode === "allowSameArguments";

  switch (tool.approval) {
    case "never":
      return false;
    case "always":
      return true;
    case "onRequest":
      if (!wantsToBeAsked) return false;
      break;
    case "byMode":
      if (permissionMode === "fullAccess") return false;
      break;
    case "unlessGranted":
      break;
  }

  if (permissionMode === "alwaysAsk") return true;

  const { grants } = turn.memory();

  return !grants.includes(tool.id) && !grants.includes(await grantOfArguments(tool, values));
}

/** Keeps what an approval allows beyond its own call. */
export async function recordGrant(
  turn: RunningTurn,
  tool: Gated,
  values: Arguments,
  asked: ApprovalScope,
): Promise<void> {
  const scope = turn.permissionMode === "allowSameArguments" ? "AlwaysArguments" : asked;
  if (scope === "Once" || turn.permissionMode === "alwaysAsk" || tool.approval === "always") return;

  const grant = scope === "AlwaysTool" ? tool.id : await grantOfArguments(tool, values);

  turn.remember({ grants: [...new Set([...turn.memory().grants, grant])].slice(-maxGrants) });
}

async function grantOfArguments(tool: Gated, values: Arguments): Promise<string> {
  return `${tool.id} ${await sha256(canonicalJson(values))}`;
}
