import { expect, test } from "vitest";
import { createTap } from "../support/fake-provider/index.ts";
import { button, expectAccessible, replies, say, shownText, useConsole } from "./console.ts";

const { provider, openChat } = useConsole();

test("a model's text never becomes markup, a script's address or a request", async () => {
  provider.script(
    [
      '<img src="https://example.com/a.png"> <script>document.title = "taken"</script>',
      "![chart](https://example.com/b.png) [run](javascript:alert(1)) [here](/api/auth/logout) &amp;",
      "- [x] **done**",
      "```js\nconst tag = '<b>';\n```",
    ].join("\n\n"),
  );
  const page = await openChat();
  await say(page, "<i>Go</i>");
  await shownText(page.locator(".hljs-keyword")).toEqual(["const"]);
  await button(page, "Copy the reply").waitFor();

  const log = page.getByRole("log");
  expect(await log.innerText()).toMatch(/<i>Go<\/i>.*<img src=.*<script>.*run here &\n.*'<b>'/s);
  expect(await log.locator("img, script, b, i").count()).toBe(0);
  expect(await log.getByRole("link").evaluateAll((links) => links.map(({ href }) => href))).toEqual(
    ["https://example.com/b.png"],
  );
  await expectAccessible(page);
});

test("a long table that streams in has one head, and each row once", async () => {
  const numbers = Array.from({ length: 45 }, (_, number) => `${number}`);
  const tap = createTap();
  provider.script({ text: tap });
  const page = await openChat();
  await say(page, "List");

  tap.send("| n |\n| - |\n", ...numbers.slice(0, 30).map((number) => `| **${number}** |\n`));
  await shownText(page.locator("td strong")).toEqual(numbers.slice(0, 30));
  tap.end(
    `${numbers
      .slice(30)
      .map((number) => `| ${number} |\n`)
      .join("")}\nDone.`,
  );

  await shownText(page.locator(".reply :is(th, td, p)")).toEqual(["n", ...numbers, "Done."]);
  expect(await page.getByRole("table").count()).toBe(1);
});

test("a reply that is nested too deep to parse is shown as it was written", async () => {
  const text = `${">".repeat(20_000)} Deep`;
  provider.script(text);
  const page = await openChat({}, { expected: /Maximum call stack/ });
  await say(page, "Go");

  await replies(page).toEqual([text]);
});

test.for([
  ["highlighter", "highlighted", /^js\s+let two;\s+Done\.$/],
  ["parser", "formatted", /^```js\nlet two;\n```\n\nDone\.$/],
])("a reply is shown plain if the %s cannot be loaded", async ([, file, shown]) => {
  provider.script("```js\nlet two;\n```\n\nDone.");
  const page = await openChat({}, { expected: /ERR_FAILED/ });
  await page.route(`**/${file}-*.js`, (route) => route.abort());
  await Promise.all([page.waitForEvent("requestfailed"), say(page, "Go")]);

  await button(page, "Copy the reply").waitFor();
  await replies(page).toEqual([expect.stringMatching(shown)]);
});

test("the first page downloads neither the parser nor the forms", async () => {
  const page = await openChat();
  const files = () =>
    page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  const deferred = async () =>
    (await files()).filter((url) => /\/form(atted)?-.{8}\.js$/.test(url));

  await button(page, "Plan").waitFor();
  expect(await deferred()).toEqual([]);

  await say(page, "Go");
  await expect.poll(deferred).toHaveLength(2);
});
