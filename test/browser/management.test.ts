import { expect, test } from "vitest";
import { createCaller } from "../support/api.ts";
import { button, confirm, field, pick, refusals, shownText, useConsole } from "./console.ts";
import { skillArchive } from "./sample.ts";

const context = useConsole();

function run({ id }) {
  return context.client().run({ agentId: id, input: "Hi" }).result();
}

test("a provider keeps its key through discovery and a save, and its prices reach the usage", async () => {
  const agent = await context.addAgent({ provider: { name: "Ours", modelNames: ["priced"] } });
  const page = await context.open("/providers");

  await button(page, "Ours").click();
  await button(page, "Find models").click();
  await page.getByRole("checkbox", { name: "fake-small" }).check();
  await field(page, "Filter the models, or name one").fill("unlisted");
  await page.keyboard.press("Enter");
  await confirm(page);

  await page.getByRole("link", { name: "Models" }).click();
  await shownText(page.locator(".row-name")).toEqual(["fake-small", "priced", "unlisted"]);
  await button(page, "priced").click();
  await field(page, "Input").fill("200000");
  await confirm(page);

  await run(agent);
  await page.getByRole("link", { name: "Usage" }).click();
  await shownText(page.locator(".totals dd")).toEqual(["2.00", "10", "5", "1"]);

  await field(page, "Grouping").selectOption("By model");
  await shownText(page.locator(".chart-legend .row")).toEqual([
    expect.stringMatching(/^priced\s+15$/),
  ]);

  await field(page, "Tokens by day").press("ArrowLeft");
  await shownText(page.locator(".chart-legend .muted")).toEqual(["0"]);
});

test("a new key is shown once, works, gets a budget and is revoked", async () => {
  const page = await context.open("/keys", { permissions: ["clipboard-read", "clipboard-write"] });
  await button(page, "New key").click();
  await field(page, "Name").fill("Cron");
  await button(page, "Create key").click();
  await button(page, "Copy").click();
  await button(page, "Copied").waitFor();

  const cron = createCaller(context.gateway, {
    key: await page.evaluate(() => navigator.clipboard.readText()),
  });
  await button(page, "Close").click();

  await pick(page, "Actions for Cron", "Set budget");
  await field(page, "Tokens a month").fill("5000");
  await confirm(page);
  expect(await cron.get("/api/auth/session")).toMatchObject({ scope: "run" });
  expect(await cron.get("/api/budgets/standing")).toMatchObject({
    budgets: [{ scope: "key", monthlyTokens: 5000 }],
  });

  await pick(page, "Actions for Cron", "Revoke");
  await confirm(page, "Revoke");
  expect(await cron.get("/api/auth/session")).toMatchObject({ authenticated: false });
});

test("a user gets a budget of their own, and is disabled", async () => {
  const user = await context.gateway.addUser();
  const menu = `Actions for User ${user.userId}`;
  const page = await context.open("/users");

  await pick(page, menu, "Set budget");
  await field(page, "Turns running at once").fill("2");
  await confirm(page);
  expect(await user.get("/api/budgets/standing")).toMatchObject({ maxRunningTurns: 2 });

  await pick(page, menu, "Disable");
  await confirm(page, "Disable");
  expect(await user.get("/api/auth/session")).toMatchObject({ authenticated: false });
});

test("a skill is uploaded and read, and given to a new project", async () => {
  const page = await context.open("/skills", { expected: refusals });
  const upload = (buffer) =>
    field(page, "ZIP file").setInputFiles({
      name: "skill.zip",
      mimeType: "application/zip",
      buffer,
    });

  await button(page, "Add skill").click();
  await field(page, "Name").fill("postmortems");
  await field(page, "Description").fill("After an outage");
  await upload(Buffer.from("no archive"));
  await button(page, "Save").click();
  await shownText(page.getByRole("alert")).toEqual([expect.stringContaining("ZIP")]);
  await upload(skillArchive("postmortems"));
  await confirm(page);

  await button(page, "postmortems").click();
  await field(page, "File").selectOption("scripts/timeline.py");
  await shownText(page.locator("pre")).toEqual([expect.stringContaining("09:42 release")]);
  await page.keyboard.press("Escape");
  await expect
    .poll(() => page.evaluate(() => document.activeElement.textContent))
    .toBe("postmortems");

  await page.getByRole("link", { name: "Projects" }).click();
  await button(page, "New project").click();
  await field(page, "Name").fill("ops");
  await field(page, "Days to keep a conversation").fill("30");
  await page.getByRole("checkbox", { name: "postmortems" }).check();
  await confirm(page);

  expect((await context.api.get("/api/projects"))[0]).toMatchObject({
    name: "ops",
    retentionDays: 30,
    projectSkillRelations: [expect.anything()],
  });
});

test("a project keeps the variables that its form does not show", async () => {
  const before = await context.api.post("/api/projects", {
    name: "secretive",
    environmentVariables: { TOKEN: "secret" },
  });
  const page = await context.open("/projects");
  await button(page, "secretive").click();
  await field(page, "Description").fill("Changed");
  await confirm(page);

  expect(await context.api.get(`/api/projects/${before.id}`)).toMatchObject({
    description: "Changed",
    environmentVariables: { TOKEN: expect.any(String) },
  });
});

test("a dialog does not overwrite an edit made since it opened, and opens next with that edit", async () => {
  const path = `/api/projects/${(await context.api.post("/api/projects", { name: "both" })).id}`;
  const page = await context.open("/projects", { expected: refusals });
  await button(page, "both").click();
  await context.api.put(path, { name: "both", description: "Theirs" });

  await field(page, "Workspace").fill("mine");
  await button(page, "Save").click();
  await shownText(page.getByRole("alert")).toEqual([expect.stringContaining("changed meanwhile")]);
  await button(page, "Cancel").click();

  await page.getByText("Theirs").waitFor();
  await button(page, "both").click();
  await field(page, "Workspace").fill("mine");
  await confirm(page);

  expect(await context.api.get(path)).toMatchObject({ description: "Theirs", workspace: "mine" });
});

test("a connection test says why an MCP server fails", async () => {
  await context.api.post("/api/mcp-tool-servers", {
    name: "wrong",
    transportType: "http",
    url: `${context.provider.url}/mcp`,
  });
  const page = await context.open("/mcp-servers");
  await pick(page, "Actions for wrong", "Test connection");

  await shownText(page.getByRole("alert")).toEqual([expect.stringContaining("404")]);
});

test("quick prompts are added and put in order", async () => {
  const page = await context.open("/prompts");

  for (const label of ["First", "Second"]) {
    await button(page, "Add prompt").first().click();
    await field(page, "Label").fill(label);
    await field(page, "Message").fill("Some text");
    await confirm(page);
  }
  await pick(page, "Actions for Second", "Move up");

  await shownText(page.locator(".row-name")).toEqual(["Second", "First"]);
});

test("the turn list is filtered, and shows a failed step's status", async () => {
  context.provider.script({ status: 400, message: "No." });
  await expect(run(await context.addAgent({ displayName: "Broken" }))).rejects.toThrow("No.");

  const page = await context.open("/turns");
  await field(page, "Status").selectOption("Failed");
  await shownText(page.locator(".row-name")).toEqual(["Broken"]);
  await button(page, "Broken").click();

  await shownText(page.locator(".step")).toEqual([expect.stringContaining("status 400")]);
});

test("a list that cannot be read says so, and is read again on request", async () => {
  const page = await context.open("/keys", { expected: /net::ERR_FAILED/ });
  await page.route("**/api/projects", (route) => route.abort());
  await page.getByRole("link", { name: "Projects" }).click();
  await shownText(page.getByRole("alert")).toEqual([expect.stringContaining("did not answer")]);

  await page.unrouteAll();
  await button(page, "Try again").click();
  await button(page, "Default").waitFor();
});

test("a chosen theme outlasts a reload", async () => {
  const page = await context.open("/keys", { colorScheme: "light" });
  await pick(page, "Account: admin", "Dark theme");
  await page.reload();

  await expect
    .poll(() => page.evaluate(() => getComputedStyle(document.body).backgroundColor))
    .toBe("rgb(12, 13, 16)");
});
