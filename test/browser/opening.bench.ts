// `npm run bench:console`: the first load, and how fast each page opens on a gateway that is full.

import { afterAll, beforeAll, expect, test } from "vitest";
import { promptOf } from "../../bench/harness/script.ts";
import { openStage } from "../../bench/harness/stage.ts";
import { median } from "../../bench/harness/statistics.ts";
import { large } from "../../bench/scale/case.ts";
import { startSite } from "../../bench/scale/site.ts";
import { createClient } from "../../src/client/index.ts";
import { button, field, useBrowser } from "./console.ts";

const rounds = 3;
const openAt = useBrowser();

// The model server is a child process, which inherits these and is written in TypeScript.
process.execArgv = ["--import", "tsx"];
const stage = await openStage(false);
let site: Awaited<ReturnType<typeof startSite>>;

beforeAll(async () => {
  site = await startSite(stage, large, {});
}, 600_000);
afterAll(() => stage.close());

function open(path) {
  return openAt(path, { url: site.workerd.url, password: site.bindings.AGW_ADMIN_PASSWORD });
}

test("the first load", async () => {
  const samples = [];

  for (let round = 0; round < rounds; round++) {
    const page = await open("/api/health/live");
    await page.addInitScript(defineShown);
    await page.addInitScript(() => {
      window.firstLoad = window.shown(".turn-options [aria-pressed]");
    });
    await page.goto("/", { waitUntil: "commit" });
    await button(page, "Plan").waitFor();

    samples.push(await page.evaluate(() => window.firstLoad));
  }

  console.table({ "/, with an empty cache": mediansOf(samples) });
  expect(samples).toHaveLength(rounds);
});

test("each page of a full gateway", { timeout: 600_000 }, async () => {
  const chat = (id) => `/chat/${site.projectId}/${id}`;
  const row = "tbody tr";

  /** By name: the address, and what shows once it is ready. */
  const views = {
    "a new conversation": ["/chat", ".chat-page:has(.empty) .conversation-links a"],
    "a conversation of 10 turns": [
      chat(await addConversation(Array.from({ length: 10 }, newPrompt))),
      ".reply",
    ],
    [`a conversation of ${large.turns} turns`]: [chat(site.conversationId), ".reply"],
    [`${large.imageMiB} MiB of images`]: [chat(await addImages()), ".user-message img"],
    "an agent": [`/agents/${site.agent.id}`, "form:has(.check):not(:has(.spinner))"],
    usage: ["/usage", `.page:has(.chart) ${row}`],
    ...Object.fromEntries(
      [
        "agents",
        "providers",
        "models",
        "mcp-servers",
        "skills",
        "projects",
        "turns",
        "keys",
        "users",
      ].map((name) => [name, [`/${name}`, row]]),
    ),
  };

  const page = await open("/api/health/live");
  await page.addInitScript(defineShown);
  const figures = {};

  for (const [name, [path, selector]] of Object.entries(views)) {
    const samples = [];
    for (let round = 0; round < rounds; round++) {
      await page.goto(path, { waitUntil: "commit" });
      samples.push(await page.evaluate((selector) => window.shown(selector), selector));
    }
    figures[name] = mediansOf(samples);
  }

  console.table(figures);
  expect(Object.keys(figures)).toEqual(Object.keys(views));
});

test("searches and tools on a full gateway", { timeout: 600_000 }, async () => {
  const { name } = await site.call(
    "GET",
    `/api/mcp-tool-servers/${await site.create("mcp-tool-servers")}`,
  );
  const page = await open("/chat");
  const figures = {};

  async function time(what, act, locator) {
    const start = performance.now();
    await act();
    await locator.first().waitFor();
    figures[what] = { ms: Math.round(performance.now() - start) };
  }

  const search = (label) => () => field(page, label).fill("record-09876");
  await button(page, "Find an agent").waitFor();
  await time("a title", search("Search titles"), page.getByRole("link", { name: "record-09876" }));
  await button(page, "Find an agent").click();
  await time(
    "an agent",
    search("Search agents"),
    page.getByRole("button", { name: "record-09876" }),
  );

  await page.goto("/mcp-servers");
  await button(page, `Actions for ${name}`).click();
  await time(
    `a server with ${large.tools} tools`,
    () => page.getByRole("menuitem", { name: "Test connection" }).click(),
    page.getByText(`It offers ${large.tools} tools`),
  );

  console.table(figures);
  expect(await page.getByRole("dialog").locator("tbody tr").count()).toBe(20);
});

/** The model answers it with 200 characters, as in the long conversation. */
function newPrompt() {
  return promptOf(site.model.script(50, { intervalMs: 0 }));
}

async function addConversation(inputs) {
  const conversation = createClient({ url: site.workerd.url, key: site.key }).conversation();
  for (const input of inputs) await conversation.run({ agentId: site.agent.id, input }).result();
  conversation.close();

  return conversation.id;
}

/** Noise does not compress, so each is a PNG of about 2.5 MiB. */
async function addImages() {
  const page = await open("/api/health/live");
  const url = await page.evaluate(() => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 1024, height: 640 });
    const image = new ImageData(canvas.width, canvas.height);
    image.data.set(image.data.map(() => Math.random() * 256));
    canvas.getContext("2d").putImageData(image, 0, 0);

    return canvas.toDataURL();
  });
  const file = new File([await (await fetch(url)).blob()], "noise.png", { type: "image/png" });
  const count = Math.round((large.imageMiB * 2 ** 20) / file.size);

  return addConversation([{ text: newPrompt(), files: Array(count).fill(file) }]);
}

function mediansOf(samples) {
  return Object.fromEntries(
    Object.keys(samples[0]).map((key) => [key, Math.round(median(samples.map((one) => one[key])))]),
  );
}

/** `shown(selector)` gives what it took from the navigation to the end of the first frame with it. */
function defineShown() {
  window.shown = async (selector) => {
    while (!document.querySelector(selector)) {
      if (performance.now() > 30_000) throw new Error(`${location.href} never showed ${selector}.`);
      await new Promise(requestAnimationFrame);
    }
    await new Promise((resolve) => setTimeout(resolve));

    const requests = performance.getEntriesByType("resource");
    const kibOf = (pattern) =>
      requests
        .filter(({ name }) => pattern.test(name))
        .reduce((sum, { decodedBodySize }) => sum + decodedBodySize / 1024, 0);

    return {
      ms: performance.now(),
      requests: requests.length,
      "KiB of script": kibOf(/\.js$/),
      "KiB of JSON": kibOf(/\/api\//),
      elements: document.querySelectorAll("*").length,
    };
  };
}
