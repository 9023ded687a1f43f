// A stdio server is only a name here. Its command is on a runner, whose owner has chosen it.

import { and, eq } from "drizzle-orm";
import { agents } from "../../agents/tables.ts";
import { type Database, inList } from "../../platform/database.ts";
import { AgwException } from "../../platform/errors.ts";
import { invalidField } from "../../platform/fields.ts";
import type { Runners } from "../../runners/jobs.ts";
import type { Need } from "../../runners/object.ts";
import type { RunnerAddress } from "../../runners/protocol.ts";
import { type McpTool, toMcpTool } from "./client.ts";

export async function findStdioServer(
  runners: Runners,
  name: string,
  where: Omit<Need, "kind" | "name"> = {},
): Promise<{ runner: RunnerAddress; workspace: string; tools: McpTool[] }> {
  const offer = await runners.find({ kind: "MCP server", name, ...where });
  const [{ tools = [], problem } = {}] = offer.mcpServers;

  if (problem) throw new AgwException("McpRequestFailed", problem);

  return {
    runner: { name: offer.name, instanceId: offer.instanceId },
    workspace: offer.workspace,
    tools: tools.map(toMcpTool),
  };
}

export function sharedAgentNeedsRunner(field: string): AgwException {
  return invalidField(field, "a shared agent cannot have a stdio MCP server, which needs a runner");
}

/** For agents that are to have a stdio server. */
export async function checkNoneIsShared(
  database: Database,
  agentIds: string[],
  field: string,
): Promise<void> {
  const shared = await database
    .select({ id: agents.id })
    .from(agents)
    .where(and(inList(agents.id, agentIds), eq(agents.isShared, true)));

  if (shared.length > 0) throw sharedAgentNeedsRunner(field);
}
