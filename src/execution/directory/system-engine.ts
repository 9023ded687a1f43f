import pLimit from "p-limit";
import type { ModelOptions } from "../../agents/model-options.ts";
import { defaultMaxSteps } from "../../agents/tables.ts";
import { type BilledModel, ofType } from "../../conversations/records.ts";
import { namingChain } from "../../platform/call-chain.ts";
import type { Caller } from "../../platform/caller.ts";
import { createOutboundFetch, type Fetch, maxRequestsAtOnce } from "../../platform/outbound.ts";
import type { Services } from "../../platform/services.ts";
import { connectionOf } from "../../providers/connection.ts";
import type { Meter } from "../../usage/meter.ts";
import type { AgentModel } from "../engines/agent-loop/agent.ts";
import { runAgent } from "../engines/agent-loop/loop.ts";
import type { Engine, RunningTurn } from "../engines/engine.ts";
import { warning } from "../engines/records.ts";
import { createModel } from "../models/index.ts";
import { builtInGroups } from "../tools/built-in.ts";
import { openServer } from "../tools/mcp.ts";
import { describeSkills, skillTools } from "../tools/skills.ts";
import { openStdioServer } from "../tools/stdio-mcp.ts";
import { offerTools } from "../tools/toolbox.ts";
import type { Definition, LinkRow } from "./definition.ts";

/** The gateway's own loop, with the tools of the agent and the project. */
export function systemEngine(
  services: Services,
  caller: Caller,
  { agent, project, links, servers, skills }: Definition,
  meter: Meter,
  chain: string[],
): Engine {
  return async (turn) => {
    const [brief] = ofType(turn.records(), "brief");
    const fetch = namingChain(chain, createOutboundFetch(services.settings));
    const who = { userId: caller.userId, externalId: caller.externalId, turnId: turn.id };
    const stdioUse = { caller, isShared: agent.isShared, place: project.workspace };
    const open = (linkId: string | null, options: ModelOptions = {}): Promise<AgentModel> =>
      openModel(services, fetch, linkOf(links, linkId), options, (model) =>
        meter(turn.records(), model),
      );

    const model = await open(agent.linkId, agent.modelOptions ?? {});
    const summaryModel =
      agent.enableSummary && !brief ? await open(agent.summaryLinkId ?? agent.linkId) : undefined;
    const limit = pLimit(maxRequestsAtOnce);
    const opened = await Promise.all(
      servers.map((server) =>
        server.transportType === "stdio"
          ? openStdioServer(services, turn, { ...stdioUse, id: server.id, name: server.name })
          : openServer(services, server, who, fetch, limit),
      ),
    );

    const groups = [
      ...builtInGroups(services, [...agent.tools, ...(agent.isShared ? [] : project.tools)]),
      { name: "skills", tools: skillTools(services.database, skills) },
      ...opened,
    ];

    try {
      await warnOnce(
        turn,
        opened.flatMap((server) => server.warning ?? []),
      );

      return await runAgent(turn, {
        model,
        summaryModel,
        systemPrompt: [agent.systemPrompt, describeSkills(skills), brief?.instructions]
          .filter(Boolean)
          .join("\n\n"),
        maxSteps: agent.maxSteps ?? defaultMaxSteps,
        tools: offerTools(groups, { byName: agent.toolPolicies ?? {}, isShared: agent.isShared }),
        responseSchema:
          brief?.responseSchema ?? JSON.parse(agent.responseSchema ?? "null") ?? undefined,
      });
    } finally {
      for (const server of opened) void server.close();
    }
  };
}

function linkOf(links: LinkRow[], id: string | null): LinkRow {
  const link = links.find(({ linkId }) => linkId === id);
  if (!link) throw new Error("A System agent is stored without its model.");

  return link;
}

async function openModel(
  { vault }: Services,
  fetch: Fetch,
  { model, prices, provider }: LinkRow,
  options: ModelOptions,
  check: (model: BilledModel) => Promise<void>,
): Promise<AgentModel> {
  const target = { ...model, options, provider: await connectionOf(vault, provider) };
  const billed = { name: model.name, providerId: provider.id, prices };

  return {
    call: createModel(target, fetch),
    beforeCall: () => check(billed),
    billed,
    replayKey: `${provider.providerType} ${provider.endpoint} ${model.name}`,
    maxContextWindowTokens: model.maxContextWindowTokens,
    maxOutputTokens: model.maxOutputTokens,
  };
}

async function warnOnce(turn: RunningTurn, warnings: string[]): Promise<void> {
  for (const text of warnings) {
    const isKnown = ofType(turn.records(), "warning").some((known) => known.text === text);

    if (!isKnown) await turn.commit(warning(text));
  }
}
