// Puts a turn's tools together: their names as the model sees them, and the owner's policies.

import type { ToolPolicy } from "../../agents/tables.ts";
import { maxToolNameLength, qualifiedName, toToolName } from "../../tools/names.ts";
import type { Approval, OfferedTool, Tool } from "./tool.ts";

/** Tools that came together: a built-in tool or block, the skills, or an MCP server. */
export interface ToolGroup {
  /** Of an MCP server. */
  id?: string;
  name: string;
  tools: Tool[];
}

export interface Policies {
  byName: Record<string, ToolPolicy>;
  isShared: boolean;
}

/** In a clash the earlier group keeps the plain name, and a later one's name goes before it. */
export function offerTools(groups: ToolGroup[], { byName, isShared }: Policies): OfferedTool[] {
  const policies = new Map(
    Object.entries(byName).map(([name, policy]) => [name.toLowerCase(), policy]),
  );
  const policyOf = (name: string): ToolPolicy | undefined => policies.get(name.toLowerCase());
  const groupNames = new Set(groups.map(({ name }) => name.toLowerCase()));
  const taken = new Set<string>();

  /** A policy for the tool itself goes before one for its group. `name` is the one it is offered as. */
  function policyFor(group: ToolGroup, tool: Tool, name: string): ToolPolicy | undefined {
    const hasLostClash = name !== toToolName(tool.name);
    const ownNames = hasLostClash ? [name] : [name, tool.name];
    const own = ownNames
      .filter((one) => !groupNames.has(one.toLowerCase()))
      .map(policyOf)
      .find(Boolean);

    // Clashes come and go with servers, so a restriction on any name that it could have holds.
    const aliases = [tool.name, toToolName(tool.name), qualifiedName(group.name, tool.name)];
    const restrictions = hasLostClash && own ? [] : aliases.map(policyOf);

    return tightened(own ?? policyOf(group.name), restrictions);
  }

  return groups.flatMap((group) =>
    group.tools.flatMap((tool) => {
      const name = freeName(taken, group.name, tool.name);
      taken.add(name);

      const policy = policyFor(group, tool, name);
      const id = `${group.id ?? group.name}/${tool.name}`;

      return policy === "off"
        ? []
        : { ...tool, id, name, approval: approvalUnder(policy, tool, isShared) };
    }),
  );
}

function tightened(
  policy: ToolPolicy | undefined,
  others: (ToolPolicy | undefined)[],
): ToolPolicy | undefined {
  return (["off", "ask"] as const).find((strict) => [policy, ...others].includes(strict)) ?? policy;
}

function freeName(taken: Set<string>, group: string, name: string): string {
  if (!taken.has(toToolName(name))) return toToolName(name);

  const qualified = qualifiedName(group, name);
  let candidate = qualified;

  for (let count = 2; taken.has(candidate); count++) {
    candidate = `${qualified.slice(0, maxToolNameLength - `_${count}`.length)}_${count}`;
  }

  return candidate;
}

function approvalUnder(
  policy: ToolPolicy | undefined,
  { approval }: Tool,
  isShared: boolean,
): Approval {
  if (policy === "ask") return "always";
  if (approval === "never") return "never";
  if (policy === "allow") return "onRequest";

  return isShared ? "unlessGranted" : approval;
}
