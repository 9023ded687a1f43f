import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { originOf } from "../../src/cli/login/address.ts";
import { newBrowser } from "../auth/browser.ts";
import { client, startOidcProvider } from "../auth/identity-providers.ts";
import { createCaller } from "../support/api.ts";
import { adminPassword, type Gateway, startGateway } from "../support/gateway.ts";
import { agw, newFolder, startAgw, untilTestEnds } from "./command.ts";
import { inTerminal, keys } from "./terminal.ts";

let gateway: Gateway;
let identity: Awaited<ReturnType<typeof startOidcProvider>>;

beforeAll(async () => {
  identity = await startOidcProvider();
  identity.account = { sub: "ann", name: "Ann" };

  const company = { ...client, authority: `${identity.url}/`, allow: ["*"] };
  gateway = await startGateway({ AGW_LOGIN_PROVIDERS: JSON.stringify({ company }) });
  identity.register(`${gateway.url}/api/auth/oidc/callback/company`);
});
afterAll(() => Promise.all([gateway?.stop(), identity?.close()]));

const newUser = () => ({ env: { HOME: newFolder() } });
const startLogin = (url, user?) => untilTestEnds(startAgw(["login", url, "--no-browser"], user));
const savedPathIn = (output) => /The key is in (.*)\.$/m.exec(output)[1];
const savedKeyIn = (output) =>
  JSON.parse(readFileSync(savedPathIn(output), "utf8")).logins[0].apiKey;
const works = async (key) =>
  (await createCaller(gateway, { key }).get("/api/auth/session")).authenticated;

/** Goes as far as the gateway's question. Gives the addresses of its two buttons. */
async function signInFor(login) {
  await expect.poll(() => login.stderr).toMatch(/http\S+\n/);

  const browser = newBrowser(gateway);
  const { searchParams } = new URL(/http\S+/.exec(login.stderr)[0]);
  const { body } = await browser.raw("GET", await browser.authorize(searchParams));
  const linkOf = (id) => new RegExp(`id="${id}" href="(.*?)"`).exec(body)[1].replace("&amp;", "&");

  return { allow: linkOf("allow"), cancel: linkOf("cancel") };
}

test("a login through the browser keeps a key that only its owner can read, until logout", async () => {
  const user = newUser();
  const login = startLogin(`${gateway.url}/chat/`, user);
  const { allow } = await signInFor(login);

  expect((await fetch(allow.replace("state=", "state=x"))).status).toBe(404);
  expect(await (await fetch(allow)).text()).toContain("go back to the terminal");

  const { status, stdout, stderr } = await login.ended;
  const key = savedKeyIn(stdout);
  expect(status).toBe(0);
  expect(stdout + stderr).not.toContain(key);
  expect(statSync(savedPathIn(stdout)).mode & 0o777).toBe(0o600);
  expect((await agw(["whoami"], user)).stdout).toContain(`Ann at ${gateway.url}`);

  expect((await agw(["logout"], user)).stdout).toBe(`Signed out of ${gateway.url}.\n`);
  expect(await works(key)).toBe(false);
  expect(readFileSync(savedPathIn(stdout), "utf8")).not.toContain(key);
});

test("a login that is cancelled in the browser fails", async () => {
  const login = startLogin(gateway.url);
  await fetch((await signInFor(login)).cancel);

  expect(await login.ended).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("cancelled"),
  });
});

test("the administrator's password is not echoed, and a new login revokes the last", async () => {
  const user = newUser();
  const terminal = inTerminal(["login", gateway.url, "--admin"], user);
  await terminal.shows("password");
  terminal.type(adminPassword + keys.enter);

  expect(await terminal.ended).toBe(0);
  expect(terminal.raw).not.toContain(adminPassword);
  const first = savedKeyIn(terminal.raw);

  const again = await agw(["login", "--admin"], { ...user, input: `\uFEFF${adminPassword}\r\n` });
  expect([await works(first), await works(savedKeyIn(again.stdout))]).toEqual([false, true]);
});

test("a saved key goes to no other gateway, nor stands in for a local one that has stopped", async () => {
  const { env } = newUser();
  await agw(["login", gateway.url, "--admin"], { env, input: adminPassword });

  const cwd = newFolder();
  mkdirSync(join(cwd, ".agw"));
  writeFileSync(join(cwd, ".agw/credentials.json"), JSON.stringify({ url: gateway.url }));

  const [other, stopped] = await Promise.all([
    agw(["agents"], { env: { ...env, AGW_URL: identity.url } }),
    agw(["agents"], { env, cwd }),
  ]);

  expect(other.stderr).toContain(`agw login ${identity.url}`);
  expect(stopped.stderr).toContain("This folder's gateway is not running");
});

test("an address is taken as people type it, but never as plain HTTP to another machine", () => {
  expect([" Agents.Example.com/ ", "localhost:30816", "HTTPS://a.example/x"].map(originOf)).toEqual(
    ["https://agents.example.com", "http://localhost:30816", "https://a.example"],
  );
  expect(() => originOf("http://agents.example.com")).toThrow("Use https://");
});
