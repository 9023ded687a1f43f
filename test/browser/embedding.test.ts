import { resolve } from "node:path";
import { expect, test } from "vitest";
import { changeCredentials, hoursFromNow } from "../auth/fixtures.ts";
import { reaching, startNode, untilTestEnds } from "../cli/command.ts";
import { addAgent } from "../support/hub.ts";
import { calling, useTurns } from "../turns/fixtures.ts";
import { openPage } from "./chromium.ts";

const { server, provider, addServer } = useTurns();

test("the example page streams an answer as text, through a token that expires mid-turn", async () => {
  const { gateway, api } = server;
  const shop = await addServer({ refund: { run: () => "Refunded." } });
  await addAgent(api, provider, { isShared: true, mcpToolServerIds: [shop.id] });

  const env = { ...reaching(server), PORT: "0" };
  const example = untilTestEnds(startNode([resolve("examples/embedding/server.js")], { env }));
  await expect.poll(() => example.output).toMatch(/^http:.*\n$/);

  const origin = example.output.trim();
  await gateway.restart({ AGW_EMBEDDING_ORIGINS: origin });

  const { page } = await openPage();
  const tokens = [];
  page.on("request", (request) => request.url() === `${origin}/token` && tokens.push(request));
  page.on("dialog", async (dialog) => {
    await changeCredentials(gateway, "kind", "embedding", { expireTime: hoursFromNow(0) });
    await dialog.accept();
  });
  provider.script({ text: "One moment. ", ...calling("refund") }, "<b>Done.</b>");

  await page.goto(origin);
  await page.getByLabel("Message").fill("Refund it");
  await page.getByRole("button", { name: "Send" }).click();

  await expect
    .poll(() => page.getByRole("log").locator("p").allTextContents())
    .toEqual(["Refund it", "One moment. <b>Done.</b>"]);
  expect(tokens).toHaveLength(2);
  expect(shop.calls).toHaveLength(1);
  expect((await api.get("/api/users")).items.map(({ application }) => application)).toEqual([
    "example",
    null,
  ]);
});
