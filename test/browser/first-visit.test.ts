import { afterAll, beforeAll, expect, test } from "vitest";
import { client, startOidcProvider } from "../auth/identity-providers.ts";
import { createTap } from "../support/fake-provider/index.ts";
import { adminPassword } from "../support/gateway.ts";
import { startMcpServer } from "../support/mcp-server.ts";
import {
  button,
  expectAccessible,
  field,
  pick,
  refusals,
  replies,
  say,
  shownText,
  useConsole,
} from "./console.ts";
import { sampleTools } from "./sample.ts";

const identity = await startOidcProvider();
const mcp = await startMcpServer(sampleTools);

const company = {
  ...client,
  displayName: "Company",
  authority: identity.url,
  allow: ["domain:example.com"],
};
const context = useConsole({
  AGW_LOGIN_PROVIDERS: JSON.stringify({ company, off: { enabled: false } }),
});

beforeAll(() => identity.register(`${context.gateway.url}/api/auth/oidc/callback/company`));
afterAll(() => Promise.all([identity.close(), mcp.stop()]));

const account = (email) => ({ sub: email, name: "Ada", email, email_verified: true });
const signIn = (page) => page.getByRole("link", { name: "Continue with Company" }).click();

test("a new user signs in, sets up an agent, approves a tool and reloads in mid-answer", async () => {
  const { provider } = context;
  identity.account = account("ada@example.com");

  const page = await context.open("/", { signedIn: false });
  await shownText(page.getByRole("link")).toEqual(["Continue with Company"]);
  await expectAccessible(page);
  await signIn(page);

  await button(page, "Other").click();
  await field(page, "Name").fill("Ours");
  await field(page, "Base URL").fill(` ${provider.endpointOf("OpenAIChatCompletions")}/ `);
  await field(page, "API key").fill(`${provider.apiKey} `);
  await button(page, "Find models").click();
  await page.getByRole("checkbox", { name: "fake-large" }).check();
  await expectAccessible(page);
  await button(page, "Save provider").click();
  await button(page, "Start chatting").click();

  await say(page, "Hello");
  await replies(page).toEqual(["You said: Hello"]);
  expect(provider.requests).toMatchObject([
    { model: "fake-large", system: "You are a helpful assistant." },
  ]);
  expect(await page.getByRole("link", { name: /^(Users|Turns)$/ }).count()).toBe(0);
  const conversationUrl = page.url();

  await page.getByRole("link", { name: "MCP servers" }).click();
  await button(page, "Add server").click();
  await field(page, "Name").fill("operations");
  await field(page, "URL").fill(mcp.url);
  await button(page, "Save and test").click();
  await page.getByText("It offers 3 tools").waitFor();
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "Agents" }).click();
  await page.getByRole("link", { name: "Assistant" }).click();
  await page.getByRole("checkbox", { name: "operations" }).check();
  await button(page, "Save").click();
  await page.getByText("The agent is saved.").waitFor();
  await expectAccessible(page);

  const tap = createTap();
  provider.script(
    { calls: [{ name: "roll_back", arguments: { release: "4.17" } }] },
    { text: tap },
  );
  await page.goto(conversationUrl);
  await say(page, "Roll it back");
  await button(page, "Allow").waitFor();
  await page.reload();
  expect(mcp.calls).toEqual([]);
  await button(page, "Allow").click();

  tap.send("One, ", "two, ");
  await replies(page).toEqual(["You said: Hello", "One, two,"]);
  const reloading = page.reload();
  tap.send("three, ");
  await reloading;
  await shownText(field(page, "Connection")).toEqual(["Live"]);
  tap.end("four.");

  await button(page, "Stop").waitFor({ state: "detached" });
  await shownText(page.locator(".bubble, .tool-name, .reply")).toEqual([
    "Hello",
    "You said: Hello",
    "Roll it back",
    "roll_back",
    "One, two, three, four.",
  ]);
  expect(mcp.calls).toMatchObject([{ name: "roll_back", args: { release: "4.17" } }]);
  await expectAccessible(page);

  await pick(page, "Account: Ada", "Sign out");
  await page.getByRole("heading", { name: "Sign in" }).waitFor();
}, 180_000);

test.for([
  ["a stranger", account("eve@elsewhere.test"), "This account may not use the gateway."],
  ["a user who declines", undefined, "The sign-in was cancelled at the provider."],
])("%s is told why the sign-in failed", async ([, who, reason]) => {
  identity.account = who;
  const page = await context.open("/login", { signedIn: false });
  await signIn(page);

  await shownText(page.getByRole("alert")).toEqual([expect.stringContaining(reason)]);
});

test("the administrator signs in by keyboard, and is led back to the page that they wanted", async () => {
  const page = await context.open("/keys", { signedIn: false, expected: refusals });

  await field(page, "Administrator's password").fill("a wrong password");
  await page.keyboard.press("Enter");
  await shownText(page.getByRole("alert")).toEqual([expect.stringMatching(/password/i)]);

  await field(page, "Administrator's password").fill(adminPassword);
  await page.keyboard.press("Enter");
  await shownText(page.getByRole("heading", { level: 1 })).toEqual(["API keys"]);
});

test("a login that has ended leads to the login page", async () => {
  const page = await context.open("/keys", { expected: refusals });
  await button(page, "New key").waitFor();
  await page.context().clearCookies();
  await page.getByRole("link", { name: "Skills" }).click();

  await expect.poll(() => page.url()).toMatch(/\/login\?returnUrl=%2F(skills|keys)$/);
});
