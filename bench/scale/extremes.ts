// Cases near the documented limits, whose memory is measured and not their time.
import { runTurn } from "../harness/turns.ts";
import { loadWays, type Way } from "../rows/cpu.ts";
import { send } from "../sides/http.ts";
import { openHub } from "../sides/hub.ts";
import type { Case } from "./case.ts";
import { imageOf, MiB, shortTurn, takesImages, toolTurn, withToolAgent } from "./loads.ts";
import type { Site } from "./site.ts";

/** As base64, and in its command, it is just under a message's 16 MiB. */
const largestImage = 12 * MiB - 4096;

export async function loadExtremes(): Promise<Case[]> {
  const ways = (await loadWays()).filter(([name]) => takesImages(name));

  return [...ways.map(([name, open]) => secondInputThrough(name, open)), ...hubCases];
}

function secondInputThrough(way: string, open: Way): Case {
  return {
    name: `A second input of 16 MiB through ${way}`,

    async run(site, measure): Promise<void> {
      const chat = await open(site);
      await runTurn(chat, site.model.script(1), [imageOf(largestImage)]);

      await measure(() => shortTurn(site, chat, [imageOf(largestImage)]));
    },
  };
}

const hubCases: Case[] = [
  {
    name: "The history of two inputs of 16 MiB, page by page",

    async run(site, measure): Promise<void> {
      const path = `${pathOf(site, await withTwoLargestInputs(site))}/messages`;

      await measure(() => readPages(site, path));
    },
  },
  {
    name: "The export of two inputs of 16 MiB",

    async run(site, measure): Promise<void> {
      const path = `${pathOf(site, await withTwoLargestInputs(site))}/export`;

      await measure(() => download(site, path));
    },
  },
  {
    name: "A turn of many tool calls, with results of 1 MiB",

    async run(site, measure): Promise<void> {
      const chat = await openHub(await withToolAgent(site, 1, MiB));

      await measure(() => toolTurn(site, chat, site.size.toolCalls));
      longTurn = { conversationId: chat.conversationId, turnId: chat.turnId };
    },
  },
  {
    name: "The history of that turn, page by page",
    run: (site, measure) =>
      measure(() => readPages(site, `${pathOf(site, longTurn.conversationId)}/messages`)),
  },
  {
    name: "All messages of that turn at once",
    run: (site, measure) =>
      measure(() =>
        download(site, `/api/projects/conversation-turn-messages?${new URLSearchParams(longTurn)}`),
      ),
  },
  {
    name: "The turn after that turn",
    run: (site, measure) =>
      measure(async () => shortTurn(site, await site.open(longTurn.conversationId))),
  },
];

/** It takes long to make, so the cases after its own read the same one. */
let longTurn = { conversationId: "", turnId: "" };

async function withTwoLargestInputs(site: Site): Promise<string> {
  const conversationId = crypto.randomUUID();

  for (let made = 0; made < 2; made++) {
    await shortTurn(site, await site.open(conversationId), [imageOf(largestImage)]);
  }

  return conversationId;
}

function pathOf({ projectId }: Site, conversationId: string): string {
  return `/api/projects/${projectId}/conversations/${conversationId}`;
}

async function readPages(site: Site, path: string, query = ""): Promise<void> {
  const { nextCursor } = await site.call<{ nextCursor: string | null }>("GET", path + query);

  if (nextCursor) await readPages(site, path, `?cursor=${nextCursor}`);
}

async function download({ workerd, withKey }: Site, path: string): Promise<void> {
  await (await send("GET", workerd.url + path, withKey)).json();
}
