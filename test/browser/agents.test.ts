import { expect, test } from "vitest";
import {
  button,
  confirm,
  expectAccessible,
  field,
  pick,
  refusals,
  replies,
  say,
  shownText,
  useConsole,
} from "./console.ts";

const context = useConsole();

async function save(page, name = "Save") {
  await button(page, name).click();
  await page.getByText(/^The agent is (saved|created)\.$/).waitFor();

  return context.api.get(`/api${new URL(page.url()).pathname}`);
}

test("an agent is made with a schema from the editor, and a refusal is shown at its field", async () => {
  const { modelProviderId } = await context.addAgent({ name: "taken" });
  const page = await context.open("/agents/new", { expected: refusals });

  await field(page, "Display name").fill("Ticket Triage");
  await field(page, "Name in addresses").fill("taken");
  await field(page, "Model").selectOption(modelProviderId);
  await button(page, "Add property").click();
  await field(page, "Name of property 1").fill("urgency");
  await field(page, "Type of property 1").selectOption("One of");
  await field(page, "Options of property 1").fill("low, high");

  await field(page, "Temperature").fill("0,5");
  await button(page, "Create agent").click();
  await shownText(page.locator(".field-error")).toEqual([expect.stringContaining("only digits")]);
  await field(page, "Temperature").fill("0.5");
  await button(page, "Create agent").click();
  await shownText(page.locator(".field-error")).toEqual([expect.stringContaining("already have")]);
  await expectAccessible(page);

  await field(page, "Name in addresses").fill("");
  const agent = await save(page, "Create agent");

  expect(agent).toMatchObject({ name: "ticket-triage", modelOptions: { temperature: 0.5 } });
  expect(JSON.parse(agent.responseSchema)).toEqual({
    type: "object",
    properties: { urgency: { type: "string", enum: ["low", "high"] } },
    required: ["urgency"],
    additionalProperties: false,
  });
});

test("saving one change keeps every other setting", async () => {
  const before = await context.addAgent({
    isShared: true,
    systemPrompt: "Be brief.",
    maxSteps: 7,
    enableSummary: true,
    modelOptions: { temperature: 0, reasoningEffort: "low", top_p: 0.9 },
    tools: [{ kind: "toolBlock", definition: { name: "todo" } }],
    toolPolicies: { todos_add: "ask" },
    environmentVariables: { TOKEN: "secret" },
    responseSchema: '{"type":"object","properties":{"n":{"type":"integer","minimum":1}}}',
  });
  const page = await context.open(`/agents/${before.id}`);
  await page.getByRole("tab", { name: "Properties" }).click();
  await page.getByText("Edit it as JSON").waitFor();
  await field(page, "Description").fill("Changed");

  page.once("dialog", (question) => question.dismiss());
  await page.getByRole("link", { name: "Skills" }).click();

  expect(await save(page)).toEqual({
    ...before,
    description: "Changed",
    updateTime: expect.any(String),
    updateBy: before.createBy,
  });
});

test("a remote agent is previewed by its card, keeps its secret through a save, and answers", async () => {
  await context.addAgent({ name: "far", displayName: "Far away", description: "Lives elsewhere." });
  const page = await context.open("/agents/new");

  await field(page, "Run by").selectOption("Another server, over A2A");
  await field(page, "Card URL").fill(`${context.gateway.url}/a2a/far/.well-known/agent-card.json`);
  await button(page, "Add credentials").click();
  await field(page, "Value of header 1").fill(`Bearer ${context.api.key}`);
  await button(page, "Preview card").click();
  await shownText(field(page, "Agent card")).toEqual([expect.stringContaining("Lives elsewhere.")]);
  await expectAccessible(page);

  await field(page, "Name in addresses").fill("near");
  await save(page, "Create agent");
  await page.reload();
  expect(await save(page)).toMatchObject({ description: "Lives elsewhere.", externalAgentKind: 4 });

  await page.getByRole("main").getByRole("link", { name: "Chat" }).click();
  await say(page, "Hello");
  await replies(page).toEqual(["You said: Hello"]);
});

test("a coding agent is made and changed", async () => {
  const page = await context.open("/agents/new");
  await field(page, "Run by").selectOption("Claude Code");
  await field(page, "Display name").fill("Coder");
  await save(page, "Create agent");

  await page.reload();
  await field(page, "Description").fill("Writes code");
  await expectAccessible(page);

  expect(await save(page)).toMatchObject({ name: "coder", type: 1, description: "Writes code" });
});

test("a coding agent is offered only what it takes, and keeps nothing of another kind", async () => {
  const { modelProviderId } = await context.addAgent();
  const page = await context.open("/agents/new");
  const sections = shownText(page.getByRole("heading", { level: 2 }));
  await field(page, "Display name").fill("Helper");
  await field(page, "Model").selectOption(modelProviderId);
  await button(page, "Add property").click();
  await field(page, "Name of property 1").fill("urgency");

  await field(page, "Run by").selectOption("Codex");
  await sections.toEqual(["Identity", "Program", "Result"]);
  await field(page, "Run by").selectOption("Pi");
  await sections.toEqual(["Identity", "Program"]);
  await shownText(page.locator("label, legend")).toEqual([
    "Run by",
    "Display name",
    "Name in addresses",
    "Description",
    "Model",
  ]);

  expect(await save(page, "Create agent")).toMatchObject({
    externalAgentKind: 3,
    modelProviderId: null,
    responseSchema: null,
  });
});

test("a name that a disabled agent has is not given to a new one", async () => {
  const { id: agentId } = await context.addAgent({ name: "retired" });
  await context.api.put("/api/agents/enabled", { agentId, enable: false });
  const page = await context.open("/agents/new");
  await field(page, "Run by").selectOption("Codex");
  await field(page, "Display name").fill("Retired");

  expect(await save(page, "Create agent")).toMatchObject({ name: "retired-2" });
});

test("the list is searched, and its agents are disabled and deleted", async () => {
  await context.addAgent({ name: "doomed", displayName: "Doomed" });
  const page = await context.open("/agents");
  const names = shownText(page.locator(".row-name"));

  await field(page, "Search agents").fill("doom");
  await names.toEqual(["Doomed"]);
  await pick(page, "Actions for doomed", "Disable");
  await names.toEqual(["Doomed\nDisabled"]);
  await pick(page, "Actions for doomed", "Delete");
  await confirm(page, "Delete");
  await names.toEqual([]);
});
