// The tools of an MCP server that runs on one of the user's runners. A call is a job there, noted
// before it is started, so after a crash it is followed on and never made twice.

import type { CallToolResult } from "@modelcontextprotocol/client";
import { type JobNote, ofType } from "../../conversations/records.ts";
import type { Caller } from "../../platform/caller.ts";
import { AgwException, findException } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import type { Services } from "../../platform/services.ts";
import { checkMayUseRunners } from "../../runners/access.ts";
import { createRunners, type Runners } from "../../runners/jobs.ts";
import type { CallWork } from "../../runners/protocol.ts";
import { resultToText } from "../../tools/mcp/content.ts";
import { findStdioServer } from "../../tools/mcp/stdio.ts";
import type { RunningTurn } from "../engines/engine.ts";
import { describeTool, type OpenServer } from "./mcp.ts";
import type { RemoteTool, ToolResult } from "./tool.ts";

interface StdioUse {
  id: string;
  name: string;
  caller: Caller;
  isShared: boolean;
  /** The project's `workspace`. */
  place: string | null;
}

export async function openStdioServer(
  services: Services,
  turn: RunningTurn,
  { id, name, caller, isShared, place }: StdioUse,
): Promise<OpenServer> {
  const runners = createRunners(services, caller.userId);
  const close = async (): Promise<void> => {};

  try {
    checkMayUseRunners(caller.scope);
    if (isShared) throw new AgwException("RunnerRefused", "A shared agent cannot use a runner.");

    // What has been approved or begun for one folder must not go on in another.
    const last = turn.memory().stdioServers?.[id];
    const { tools, ...where } = await findStdioServer(runners, name, {
      place,
      earlier: last && { name: last.runner.name, workspace: last.workspace },
      begunWith: last?.turnId === turn.id ? last.runner : undefined,
    });

    turn.remember({
      stdioServers: { ...turn.memory().stdioServers, [id]: { ...where, turnId: turn.id } },
    });

    const toTool = (tool: (typeof tools)[number]): RemoteTool => ({
      ...describeTool(tool),
      isResumable: true,

      async run(values, signal, callId): Promise<ToolResult> {
        const noted = ofType(turn.records(), "job").find((job) => job.callId === callId);
        const job: JobNote = noted ?? { type: "job", jobId: newId(), callId, ...where };
        if (!noted) await turn.commit(job);

        const isFullAccess = turn.permissionMode === "fullAccess";
        const call = { server: name, tool: tool.name, arguments: values, isFullAccess };

        return resultOf(runners, job, { type: "call", ...call }, signal);
      },
    });

    return { id, name, tools: tools.map(toTool), close };
  } catch (error) {
    const failure = findException(error);
    if (!failure || failure.kind === "DatabaseUnavailable") throw error;

    const warning = `${failure.message} The turn goes on without the MCP server ${name}.`;

    return { id, name, tools: [], warning, close };
  }
}

async function resultOf(
  runners: Runners,
  job: JobNote,
  work: CallWork,
  signal: AbortSignal,
): Promise<ToolResult> {
  try {
    while (true) {
      for await (const { events } of runners.follow(job, { after: 0, replies: [], work }, signal)) {
        const [event] = events;
        if (event?.type === "failed") throw new AgwException(event.kind, event.message);
        if (event?.type !== "returned") continue;

        // The runner's MCP client has checked it.
        const result = event.result as CallToolResult;

        return { content: resultToText(result), isError: result.isError === true };
      }
    }
  } catch (error) {
    // The model is told that the call has failed, so it must not run later.
    runners.end([job]).catch(() => {});
    throw error;
  }
}
