import { readFile } from "node:fs/promises";
import { afterAll, expect, test } from "vitest";
import { createTap } from "../support/fake-provider/index.ts";
import { startMcpServer } from "../support/mcp-server.ts";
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
import { sampleTools } from "./sample.ts";

const context = useConsole();
const { provider, openChat } = context;
const mcp = await startMcpServer(sampleTools);
afterAll(() => mcp.stop());

const pixel = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

const addServer = (name) =>
  context.api.post("/api/mcp-tool-servers", { name, transportType: "http", url: mcp.url });

test("an approval spells out characters that are unseen or that reorder others", async () => {
  provider.script({ calls: [{ name: "roll_back", arguments: { to: "a\u202eb\u{e0041}" } }] });
  const server = await addServer("releases");
  const page = await openChat({ mcpToolServerIds: [server.id] });
  await say(page, "Go");

  await shownText(page.locator(".interaction code").last()).toEqual([
    expect.stringContaining(String.raw`"a\u202eb\udb40\udc41"`),
  ]);
});

test("a steer waits for the next step, and one that a stop overtakes comes back", async () => {
  const [first, second] = [createTap(), createTap()];
  provider.script({ text: first }, { text: second });
  const page = await openChat();

  await say(page, "Write");
  first.send("A draft");
  await replies(page).toEqual(["A draft"]);
  await say(page, "Shorter");
  await page.getByText("at its next step").waitFor();

  first.end();
  second.send("Short");
  await shownText(page.locator(".user-message, .reply")).toEqual([
    "Write",
    "A draft",
    "Shorter",
    "Short",
  ]);

  await say(page, "In French");
  await button(page, "Stop").click();
  await page.getByText("Stopped").waitFor();
  await expect.poll(() => field(page, "Message").inputValue()).toBe("In French");

  await page.reload();
  await shownText(page.getByRole("log")).toEqual([
    expect.stringMatching(/Write\s+A draft\s+Shorter\s+Short\s+Stopped$/),
  ]);
});

test("questions are answered by choice or in the user's own words, beside reasoning and to-dos", async () => {
  const options = ["Red", "Blue"].map((label) => ({ label, description: `The colour ${label}` }));
  const questions = [
    { question: "Which?", header: "One", options },
    { question: "Which else?", header: "Many", options, multiSelect: true },
  ];
  provider.script(
    {
      reasoning: "First a plan.",
      calls: [{ name: "todos_add", arguments: { items: [{ title: "Paint" }] } }],
    },
    { calls: [{ name: "ask_user_question", arguments: { questions } }] },
    "Thanks.",
  );
  const page = await openChat({
    tools: [
      { kind: "toolBlock", definition: { name: "todo" } },
      { kind: "tool", definition: { name: "ask_user_question" } },
    ],
  });

  await say(page, "Decorate");
  await page.getByRole("radio", { name: "Blue" }).check();
  await page.getByRole("checkbox", { name: "Red" }).check();
  await field(page, "Your own answer to: Which else?").fill("Teal");
  await button(page, "Answer").click();
  await replies(page).toEqual(["Thanks."]);

  expect(JSON.parse(provider.requests[2].messages.at(-1).text).answers).toEqual({
    "Which?": "Blue",
    "Which else?": "Red, Teal",
  });

  await page.getByText("Reasoning").click();
  await page.getByText("First a plan.").waitFor();
  await page.getByText("0 of 1 done").click();
  await shownText(field(page, "To-do list")).toEqual(["Paint"]);
});

test("a denied tool does not run, full access does not ask, and plan mode reaches the model", async () => {
  const server = await addServer("operations");
  const call = { calls: [{ name: "roll_back" }] };
  provider.script(call, "Denied.", call, "Done.", "A plan.");
  const page = await openChat({ mcpToolServerIds: [server.id] });

  await say(page, "Roll back");
  await button(page, "Deny").click();
  await replies(page).toEqual(["Denied."]);
  expect(mcp.calls).toEqual([]);

  await field(page, "Permissions").selectOption("Full access");
  await page.reload();
  await say(page, "Really");
  await replies(page).toEqual(["Denied.", "Done."]);
  expect(mcp.calls).toHaveLength(1);

  await button(page, "Plan").click();
  await say(page, "What next?");
  await replies(page).toHaveLength(3);
  expect(provider.requests.map(({ system }) => system.includes("plan mode"))).toEqual([
    false,
    false,
    false,
    false,
    true,
  ]);

  await page.reload();
  await expect.poll(() => button(page, "Plan").getAttribute("aria-pressed")).toBe("true");
});

test("a JSON result is shown once, as JSON, with its large numbers whole", async () => {
  provider.script('{"id":9007199254740993}');
  const page = await openChat({ responseSchema: '{"type":"object"}' });
  await say(page, "Which id?");

  await shownText(page.locator(".reply, pre")).toEqual(['{\n  "id": 9007199254740993\n}']);
});

test("attachments reach the model, and a refused one comes back with the reason", async () => {
  provider.script("Seen.");
  const page = await openChat();
  await page.locator("input[type=file]").setInputFiles([
    { name: "dot.png", mimeType: "image/png", buffer: pixel },
    { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Buy milk") },
    { name: "tool.exe", mimeType: "application/octet-stream", buffer: Buffer.from([0, 255, 0]) },
  ]);

  await say(page, "Look");
  await shownText(page.getByRole("alert")).toEqual([expect.stringContaining("tool.exe is not")]);
  await button(page, "Remove tool.exe").click();
  await button(page, "Send").click();
  await replies(page).toEqual(["Seen."]);

  expect(provider.requests[0].messages[0]).toMatchObject({
    text: expect.stringContaining("Buy milk"),
    files: [expect.anything()],
  });
  expect(await page.getByAltText("dot.png").evaluate((image) => image.naturalWidth)).toBe(1);
});

test("a conversation is renamed, found, downloaded, cleared and deleted", async () => {
  const page = await openChat();
  const titles = shownText(
    page.getByRole("navigation", { name: "Conversations" }).locator(".truncate"),
  );
  await say(page, "Remember this");
  await replies(page).toHaveLength(1);

  await pick(page, "Conversation actions", "Rename");
  await field(page, "Title").fill("Zebra notes");
  await confirm(page);
  await field(page, "Search titles").fill("zebra");
  await titles.toEqual(["Zebra notes"]);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    pick(page, "Conversation actions", "Download as Markdown"),
  ]);
  expect(await readFile(await download.path(), "utf8")).toContain("You said: Remember this");

  await pick(page, "Conversation actions", "Clear");
  await confirm(page, "Clear");
  await replies(page).toEqual([]);
  await say(page, "Anew");
  await replies(page).toEqual(["You said: Anew"]);

  await pick(page, "Conversation actions", "Delete");
  await confirm(page, "Delete");
  await titles.toEqual([]);
});

test("a quick prompt is picked and sent by keyboard alone", async () => {
  const items = ["Greet", "Part"].map((label) => ({ id: label, label, text: `${label} me` }));
  await context.api.put("/api/quick-prompts?kind=user", { items });
  const page = await openChat();
  await button(page, "Plan").waitFor();

  await page.keyboard.type("/");
  await page.getByRole("option", { name: "Part" }).waitFor();
  for (const key of ["ArrowDown", "Enter", "Shift+Enter", "x", "Enter"])
    await page.keyboard.press(key);

  await shownText(page.locator(".bubble")).toEqual(["Part me\nx"]);
});

test("on a phone, the pages and the conversations are in drawers", async () => {
  const page = await openChat(
    {},
    { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true },
  );
  await say(page, "From the train");
  await replies(page).toHaveLength(1);

  // As when the keyboard opens.
  await page.setViewportSize({ width: 375, height: 300 });
  const hiddenBelow = (log) => log.scrollHeight - log.clientHeight - log.scrollTop;
  await expect
    .poll(() => page.getByRole("log").evaluate((log) => log.scrollTop))
    .toBeGreaterThan(0);
  await expect.poll(() => page.getByRole("log").evaluate(hiddenBelow)).toBeLessThan(3);
  await page.setViewportSize({ width: 375, height: 740 });

  await button(page, "Conversations").tap();
  await page.getByRole("link", { name: "From the train" }).waitFor();
  await expectAccessible(page);
  await page.getByRole("link", { name: "New conversation" }).tap();
  await replies(page).toEqual([]);

  await button(page, "Menu").tap();
  await page.getByRole("link", { name: "Projects" }).tap();
  await shownText(page.getByRole("heading", { level: 1 })).toEqual(["Projects"]);
});
