import { expect, test } from "vitest";
import { startProxy } from "../client/proxy.ts";
import { createTap } from "../support/fake-provider/index.ts";
import { button, field, say, shownText, useConsole } from "./console.ts";

const context = useConsole();
const { provider } = context;

/** Chromium itself logs each connection that fails. */
const outage = /WebSocket connection to .* failed|Failed to load resource: net::ERR_/;

const said = (page) => shownText(page.locator(".bubble, .reply"));

async function beginTurn(options = {}) {
  const tap = createTap();
  provider.script({ text: tap }, "Again.");

  const page = await context.openChat({}, options);
  await say(page, "Count");
  tap.send("One, ");
  await said(page).toEqual(["Count", "One,"]);

  return { page, tap };
}

test("an offline spell shows, and loses and doubles nothing", async () => {
  const proxy = await startProxy(context.gateway);
  const { page, tap } = await beginTurn({ url: proxy.url, expected: outage });
  const status = shownText(field(page, "Connection"));

  await page.context().setOffline(true);
  proxy.isDown = true;
  proxy.cut();
  tap.send("two, ");
  await status.toEqual(["Offline"]);

  await page.context().setOffline(false);
  await status.toEqual(["Reconnecting"]);
  await said(page).toEqual(["Count", "One,"]);

  proxy.isDown = false;
  await status.toEqual(["Live"]);
  tap.end("three.");
  await status.toEqual([""]);
  await said(page).toEqual(["Count", "One, two, three."]);
});

test("a second tab joins in mid-turn, and follows a turn that the first begins later", async () => {
  const { page, tap } = await beginTurn();
  const second = await page.context().newPage();
  await second.goto(page.url());
  await said(second).toEqual(["Count", "One,"]);

  tap.end("two.");
  await button(page, "Send").waitFor();
  await say(page, "More");

  for (const tab of [page, second])
    await said(tab).toEqual(["Count", "One, two.", "More", "Again."]);
});

test("a message that cannot be sent comes back into the box", async () => {
  const proxy = await startProxy(context.gateway);
  const page = await context.openChat(
    {},
    {
      url: proxy.url,
      expected: outage,
    },
  );
  await field(page, "Message").fill("Do not lose me");
  await button(page, "Plan").waitFor();

  proxy.isDown = true;
  await button(page, "Send").click();
  await shownText(page.getByRole("alert")).toEqual([expect.stringContaining("did not answer")]);
  expect(await field(page, "Message").inputValue()).toBe("Do not lose me");

  proxy.isDown = false;
  await page.reload();
  await button(page, "Send").click();
  await said(page).toEqual(["Do not lose me", "You said: Do not lose me"]);
});

test("a long conversation opens at its end with one page, grows upwards in place, and fills a tall window", async () => {
  const agent = await context.addAgent();
  const conversation = context.client().conversation();
  const inputs = Array.from({ length: 25 }, (_, number) => `Message ${number}`);
  for (const input of inputs) await conversation.run({ agentId: agent.id, input }).result();
  conversation.close();

  const page = await context.open("/chat");
  await page.getByRole("link", { name: "Message 0" }).click();
  await shownText(page.locator(".bubble")).toEqual(inputs.slice(15));

  const topOf = async (text) => (await page.getByText(text, { exact: true }).boundingBox()).y;
  const scrollToTop = () => page.getByRole("log").evaluate((log) => log.scrollTo(0, 0));
  expect(await topOf("You said: Message 24")).toBeLessThan(page.viewportSize().height);

  await scrollToTop();
  await shownText(page.locator(".bubble")).toEqual(inputs.slice(5));
  await expect.poll(() => topOf("Message 15")).toSatisfy((top) => top > 0 && top < 250);

  await scrollToTop();
  await shownText(page.locator(".bubble")).toEqual(inputs);
  expect(await button(page, "Earlier messages").count()).toBe(0);

  await page.setViewportSize({ width: 1360, height: 4000 });
  await page.reload();
  await shownText(page.locator(".bubble")).toEqual(inputs);
});
