// Turns through each way in, and what else the ways in are asked.
import { randomBytes, randomUUID } from "node:crypto";
import pMap from "p-map";
import { times } from "../harness/statistics.ts";
import { runTurn, runTurns } from "../harness/turns.ts";
import { loadWays, type Way } from "../rows/cpu.ts";
import { send } from "../sides/http.ts";
import { openHub } from "../sides/hub.ts";
import type { Chat, ResumableChat } from "../sides/side.ts";
import type { Case } from "./case.ts";
import { addLongConversation } from "./long-conversation.ts";
import type { Site } from "./site.ts";

export const MiB = 2 ** 20;

export async function loadLoads(): Promise<Case[]> {
  const ways = (await loadWays()).flatMap(([name, open]) => casesThrough(name, open));

  return [...ways, ...lists, ...hubCases];
}

function casesThrough(way: string, open: Way): Case[] {
  const plain: Case = {
    name: `A turn through ${way}`,
    run: (site, measure) => measure(async () => shortTurn(site, await open(site))),
  };

  const withTools: Case = {
    name: `A turn with many tools through ${way}`,
    growsWith: "tools",

    async run(site, measure): Promise<void> {
      const equipped = await withToolAgent(site, site.size.tools, 1000);

      await measure(async () => toolTurn(site, await open(equipped), 1));
    },
  };

  const withImages: Case = {
    name: `A turn with images through ${way}`,
    growsWith: "imageMiB",
    isHeavy: true,

    async run(site, measure): Promise<void> {
      const images = times(5, () => imageOf((site.size.imageMiB * MiB) / 5));
      const chat = await open(site);

      await measure(() => shortTurn(site, chat, images));
    },
  };

  const atOnce: Case = {
    name: `Many turns at once through ${way}`,
    growsWith: "turnsAtOnce",
    isHeavy: true,

    run: (site, measure) =>
      measure(() =>
        runTurns(site.model, () => open(site), { turns: site.size.turnsAtOnce, deltas: 100 }),
      ),
  };

  return [plain, withTools, ...(takesImages(way) ? [withImages] : []), atOnce];
}

export function takesImages(way: string): boolean {
  return way !== "mcp";
}

const lists: Case[] = [
  list("The list of models of chat completions", "record-00042", () => "/v1/models"),
  list("The list of tools of MCP", "record-00042", () => "/mcp", "tools/list"),
  list("A page of A2A's tasks", "totalSize", ({ agent }) => `/a2a/${agent.name}`, "ListTasks"),
];

function list(name: string, expects: string, path: (site: Site) => string, method?: string): Case {
  const call = method ? { jsonrpc: "2.0", id: 1, method, params: {} } : undefined;
  const headers = { accept: "application/json, text/event-stream", "a2a-version": "1.0" };

  async function ask(site: Site): Promise<void> {
    const url = site.workerd.url + path(site);
    const response = await send(call ? "POST" : "GET", url, { ...site.withKey, ...headers }, call);

    const answer = await response.text();
    if (!answer.includes(expects)) throw new Error(`${url} answered ${answer}`);
  }

  return { name, growsWith: "records", run: (site, measure) => measure(() => ask(site)) };
}

const hubCases: Case[] = [
  {
    name: "A turn under a monthly budget",

    async run(site, measure): Promise<void> {
      const { call, ownerId: id } = site;
      await call("PUT", "/api/budgets", { scope: "user", id, monthlyTokens: 1e12 });

      await measure(async () => shortTurn(site, await site.open()));
      await call("DELETE", `/api/budgets?scope=user&id=${id}`);
    },
  },
  {
    name: "The next turn of a long conversation, all of it in the model's window",
    growsWith: "turns",
    isHeavy: true,

    async run(site, measure): Promise<void> {
      const chat = await site.open((await addLongConversation(site)).conversationId);

      await measure(() => shortTurn(site, chat));
    },
  },
  {
    name: "A turn of many tool calls, with results of 10 KB",
    growsWith: "toolCalls",
    isHeavy: true,

    async run(site, measure): Promise<void> {
      const chat = await openHub(await withToolAgent(site, 1, 10_000));

      await measure(() => toolTurn(site, chat, site.size.toolCalls));
    },
  },
  {
    name: "Opening many sockets",
    growsWith: "idleSockets",
    isHeavy: true,

    async run(site, measure): Promise<void> {
      const sockets: Chat[] = [];

      await measure(async () => sockets.push(...(await openIdle(site))));
      for (const { close } of sockets) close();
    },
  },
  {
    name: "A turn beside many idle sockets",
    isHeavy: true,

    async run(site, measure): Promise<void> {
      const sockets = await openIdle(site);

      await measure(async () => shortTurn(site, await site.open()));
      for (const { close } of sockets) close();
    },
  },
];

function openIdle(site: Site): Promise<ResumableChat[]> {
  return pMap(times(site.size.idleSockets, String), () => site.open(), { concurrency: 20 });
}

/** Runs a turn, checks that the model was sent the images, and closes the chat. */
export async function shortTurn({ model }: Site, chat: Chat, images?: string[]): Promise<void> {
  const script = model.script(50, { intervalMs: 0 });
  await runTurn(chat, script, images).finally(chat.close);

  if (images && (await model.report(script)).requestLength < images.join("").length) {
    throw new Error("The model was not sent the images.");
  }
}

/** Runs a turn, checks that each call has reached the tool, and closes the chat. */
export async function toolTurn(site: Site, chat: Chat, toolCalls: number): Promise<void> {
  const { model, neighbours } = site;
  const before = neighbours.toolCalls;
  await runTurn(chat, model.script(50, { intervalMs: 0, toolCalls })).finally(chat.close);

  const reached = neighbours.toolCalls - before;
  if (reached !== toolCalls) throw new Error(`${reached} of ${toolCalls} calls reached the tool.`);
}

/** The site with another agent, whose MCP server's tools have been listed and need no approval. */
export async function withToolAgent(
  site: Site,
  tools: number,
  resultLength: number,
): Promise<Site> {
  const name = `tools-${randomUUID().slice(0, 8)}`;
  const url = site.neighbours.mcpUrl(tools, resultLength);

  const serverId = await site.create("mcp-tool-servers", { name, url });
  await site.call("POST", "/api/mcp-tool-servers/connect", { mcpToolServerId: serverId });

  const equipment = { mcpToolServerIds: [serverId], toolPolicies: { [name]: "allow" } };
  const id = await site.create("agents", { name, maxSteps: 1000, ...equipment });

  return { ...site, agent: { ...site.agent, id, name } };
}

/** A data URI of this many bytes, which begin as a PNG does. */
export function imageOf(bytes: number): string {
  const content = randomBytes(Math.floor(bytes)).fill("\x89PNG", 0, 4, "latin1");

  return `data:image/png;base64,${content.toString("base64")}`;
}
