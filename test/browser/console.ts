import AxeBuilder from "@axe-core/playwright";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { adminPassword, useGateway } from "../support/gateway.ts";
import { addAgent } from "../support/hub.ts";
import { launchChromium } from "./chromium.ts";

/** A browser for all tests of a file. Gives the function that opens a page in it. */
export function useBrowser() {
  let browser: Awaited<ReturnType<typeof launchChromium>>;

  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /**
   * Opens a page in a browser profile of its own, by default as the administrator. The test fails
   * on any error in the browser's log that `expected` does not match, and on any request elsewhere.
   */
  return async (
    path,
    { url, signedIn = true, password = adminPassword, expected = /$^/, ...options },
  ) => {
    const profile = await browser.newContext({
      baseURL: url,
      locale: "en-US",
      viewport: { width: 1360, height: 860 },
      ...options,
    });
    const problems = [];

    profile.on("console", (message) => message.type() === "error" && problems.push(message.text()));
    profile.on("weberror", (error) => problems.push(error.error().stack));
    profile.on("request", (request) => {
      if (!/^(data:|http:\/\/127\.0\.0\.1:)/.test(request.url()))
        problems.push(`Request to ${request.url()}`);
    });

    onTestFinished(async () => {
      const unexpected = problems.filter((problem) => !expected.test(problem));
      await profile.close();
      expect(unexpected).toEqual([]);
    });

    if (signedIn) {
      const { data } = await (await profile.request.get("/api/auth/antiforgery")).json();
      await profile.request.post("/api/auth/login", {
        data: { password },
        headers: { "x-csrf-token": data.requestToken },
      });
    }

    const page = await profile.newPage();
    await page.goto(path);

    return page;
  };
}

/** A gateway, a model server and a browser for all tests of a file. */
export function useConsole(settings = {}) {
  const context = useGateway(settings);
  const provider = useFakeProvider();
  const openAt = useBrowser();

  const open = (path, options = {}) => openAt(path, { url: context.gateway.url, ...options });

  return Object.assign(context, {
    provider,
    open,
    addAgent: (fields = {}) => addAgent(context.api, provider, fields),
    client: () => createClient({ url: context.gateway.url, key: context.api.key }),

    /** Opens a new conversation with a new agent. */
    async openChat(fields = {}, options = {}) {
      const { id } = await addAgent(context.api, provider, fields);

      return open(`/chat?agent=${id}`, options);
    },
  });
}

/** A refusal is shown on the page, and Chromium logs its status as well. */
export const refusals = /Failed to load resource: the server responded with a status of [45]/;

export async function expectAccessible(page) {
  // Colours are measured, so what fades in must have arrived.
  await page.evaluate(() => {
    for (const animation of document.getAnimations()) {
      if (animation.effect.getTiming().iterations === 1) animation.finish();
    }
  });

  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();

  expect
    .soft(
      violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html }) => `${id}: ${html.slice(0, 200)}`),
      ),
    )
    .toEqual([]);
}

export function button(scope, name) {
  return scope.getByRole("button", { name, exact: true });
}

export function field(scope, label) {
  return scope.getByLabel(label, { exact: true });
}

export async function say(page, text) {
  await field(page, "Message").fill(text);
  await page.getByRole("button", { name: /^(Send|Steer)$/ }).click();
}

export function shownText(locator) {
  return expect.poll(() => locator.allInnerTexts());
}

export function replies(page) {
  return shownText(page.locator(".reply"));
}

/** Picks an item of the menu that the button with this name opens. */
export async function pick(page, menu, item) {
  await button(page, menu).click();
  await page.getByRole("menuitem", { name: item, exact: true }).click();
}

/** Submits the open dialog, and waits for it to close. */
export async function confirm(page, name = "Save") {
  await button(page.getByRole("dialog"), name).click();
  await page.locator(".dialog").waitFor({ state: "detached" });
}
