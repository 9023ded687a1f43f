// A runner at work: it offers what its owner allows, and does the jobs that the gateway sends.

import { randomUUID } from "node:crypto";
import type { GatewayMessage, Offer, Work } from "../../runners/protocol.ts";
import { counted } from "../terminal/text.ts";
import { Agents } from "./agents.ts";
import { type Children, runnerInfo } from "./children.ts";
import { Connection } from "./connection.ts";
import { messageOf } from "./failure.ts";
import type { Job } from "./job.ts";
import { Jobs } from "./jobs.ts";
import { McpServer } from "./mcp-server.ts";
import { allowed, type Rules } from "./rules.ts";
import type { Seals } from "./seals.ts";
import { secretsOf, without } from "./secrets.ts";

export interface RunnerParts {
  gateway: { url: string; key: string };
  rules: Rules;
  children: Children;
  seals: Seals;
  /** Tells the owner what happens. */
  report(text: string): void;
}

/** Until the signal is aborted. Throws if the gateway will not have the runner. */
export async function workForGateway(parts: RunnerParts, signal: AbortSignal): Promise<void> {
  const { gateway, rules, children, seals, report } = parts;
  const instanceId = randomUUID();

  const connection = new Connection(gateway);
  const agents = new Agents(rules, children, seals);
  const servers = rules.mcpServers.map((program) => new McpServer(program, children, offer));
  const jobs = new Jobs(work, (message) => connection.send(message));
  let isConnected: boolean | undefined;

  function offer(): void {
    connection.send({ type: "offer", offer: offerOf(rules, instanceId, servers) });
  }

  async function work(work: Work, job: Job): Promise<void> {
    const what = work.type === "prompt" ? work.agent : `${work.server} ${work.tool}`;
    report(`Running ${what}.`);

    try {
      if (work.type === "prompt") await agents.run(work, job);
      else await allowed(rules, servers, work.server, work).call(work, job);
    } catch (error) {
      if (!job.signal.aborted) report(without(secretsOf(work), messageOf(error)));
      throw error;
    }
  }

  function received(message: GatewayMessage): void {
    if (message.type === "follow") {
      jobs.follow(message);
    } else if (message.type === "end") {
      jobs.end(message.jobIds);
      connection.send({ type: "ended", jobIds: message.jobIds });
    } else if (!isConnected) {
      isConnected = true;
      jobs.reportLoad();
      report(`Connected to ${gateway.url} as ${rules.name}, in ${rules.workspace}.`);
    }
  }

  function lost(reason: string): void {
    if (isConnected !== false) report(`No connection to ${gateway.url}: ${reason} Trying again.`);
    isConnected = false;
    jobs.unfollowAll();
  }

  // This also ends the wait for a server that is slow to start.
  signal.addEventListener("abort", () => children.stopAll());

  try {
    await Promise.all(servers.map((server) => server.list()));
    for (const { offered } of servers) {
      report(
        offered.problem ??
          `The MCP server ${offered.name} has ${counted(offered.tools.length, "tool")}.`,
      );
    }

    await connection.keepOpen({ opened: offer, received, lost }, signal);
  } finally {
    jobs.end();
    await children.stopAll();
  }
}

function offerOf(rules: Rules, instanceId: string, servers: McpServer[]): Offer {
  const { name, workspace, allowsFullAccess, allowsProviders } = rules;

  return {
    name,
    instanceId,
    workspace,
    allowsFullAccess,
    allowsProviders,
    version: runnerInfo.version,
    agents: rules.agents.map(({ name }) => name),
    mcpServers: servers.map(({ offered }) => offered),
  };
}
