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
  const data = { modelNames: numbered("listed", 120), modelLimits: {} };
  const page = await context.open("/providers");
  await page.route("**/discover-models", (route) => route.fulfill({ json: { code: 0, data } }));
  await button(page, "Add provider").click();
  await button(page, "Find models").click();
  const choices = shownText(page.locator(".check-list .check"));
  await choices.toHaveLength(100);

  await field(page, "Filter the models, or name one").fill("129");
  await page.getByRole("checkbox", { name: "listed-129" }).check();
  await field(page, "Filter the models, or name one").fill("");
  await choices.toEqual([...numbered("listed", 100), "listed-129"]);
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
