import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { addCodingAgent, files, kinds, script, scripted, startRunner } from "../runner/fixtures.ts";
import { button, expectAccessible, field, replies, say, shownText, useConsole } from "./console.ts";

const context = useConsole();

test("a runner shows with its state, serves a stdio server and runs a coding agent", async () => {
  const { gateway, api } = context;
  const rules = { agents: { "claude-code": scripted }, mcpServers: { files } };
  const runner = await startRunner({ url: gateway.url, key: api.key }, rules, { name: "laptop" });
  onTestFinished(() => runner.stop());

  const page = await context.open("/mcp-servers");
  await button(page, "Add server").click();
  await field(page, "Name").fill("files");
  await field(page, "Transport").selectOption("stdio");
  await button(page, "Save and test").click();
  await page.getByText("Connected. It offers").waitFor();

  await page.goto(`/chat?agent=${(await addCodingAgent(api, kinds.claudeCode)).id}`);
  await say(page, script({ say: "From your machine." }));
  await replies(page).toEqual(["From your machine."]);

  await page.getByRole("link", { name: "Runners" }).click();
  const row = shownText(page.locator("tbody tr"));
  await row.toEqual([expect.stringMatching(/laptop.*Idle.*claude-code.*files \d+ tools/s)]);
  await expectAccessible(page);
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, "runner.png") });

  await runner.stop();
  await row.toEqual([expect.stringContaining("Offline")]);
});
