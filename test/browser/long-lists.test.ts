import { beforeAll, expect, test } from "vitest";
import {
  button,
  confirm,
  expectAccessible,
  field,
  pick,
  replies,
  say,
  shownText,
  useConsole,
} from "./console.ts";

const context = useConsole();
const numbered = (stem, count) => Array.from({ length: count }, (_, at) => `${stem}-${10 + at}`);
const agents = [];

beforeAll(async () => {
  const { modelProviderId } = await context.addAgent({
    name: "zebra",
    displayName: "Zebra",
    provider: { modelNames: numbered("model", 21) },
  });

  for (const name of numbered("agent", 52)) {
    const fields = { name, displayName: name, description: "", systemPrompt: "", modelProviderId };
    agents.push(await context.api.post("/api/agents", fields));
  }
});

test("an agent beyond the first ones is linked to, searched for, remembered and named", async () => {
  const page = await context.open(`/chat?agent=${agents.at(-1).id}`);
  const chosen = shownText(field(page, "Agent").locator(":checked"));
  await chosen.toEqual(["agent-61"]);
  expect(await field(page, "Agent").getByRole("option").count()).toBe(51);

  await button(page, "Find an agent").click();
  await field(page, "Search agents").fill("ZEB");
  await button(page, "Zebra zebra").waitFor();
  await expectAccessible(page);
  await button(page, "Zebra zebra").click();
  await chosen.toEqual(["Zebra"]);
  await say(page, "Hello");
  await replies(page).toEqual(["You said: Hello"]);

  await page.goto("/chat");
  await chosen.toEqual(["Zebra"]);
  await page.getByRole("link", { name: "Turns" }).click();
  await shownText(page.locator(".row-name")).toEqual(["Zebra"]);
});

test("a long list of choices shows the first ones and the chosen, and finds the others", async () => {
  const names = Array.from({ length: 102 }, (_, at) => `server-${100 + at}`);
  for (const name of names)
    await context.api.post("/api/mcp-tool-servers", { name, transportType: "stdio" });

  const page = await context.open("/agents/new");
  const boxes = page.getByRole("group", { name: "MCP servers" }).locator(".check");
  await shownText(boxes).toHaveLength(100);
  const first = await boxes.allInnerTexts();
  const further = names.find((name) => !first.includes(name));

  await field(page, "Search MCP servers").fill(further);
  await page.getByRole("checkbox", { name: further }).check();
  await field(page, "Search MCP servers").fill("");
  await shownText(boxes).toEqual([...first, further]);
});

test("a list that comes whole is paged and searched, and steps back from an emptied page", async () => {
  const page = await context.open("/models");
  const names = shownText(page.locator(".row-name"));
  await names.toHaveLength(20);

  await field(page, "Search models").fill("MODEL-3");
  await names.toEqual(["model-30"]);
  await field(page, "Search models").fill("");
  await button(page, "Next page").click();
  await names.toEqual(["model-30"]);

  await pick(page, "Actions for model-30", "Delete");
  await confirm(page, "Delete");
  await names.toEqual(numbered("model", 20));
});
