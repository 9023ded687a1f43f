// One data folder through several starts, so these tests run in order.
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { get } from "node:http";
import { join, resolve } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { type Caller, createCaller } from "../support/api.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import {
  agw,
  failure,
  newFolder,
  startAgw,
  startAgwFromSource,
  startNode,
  success,
} from "./command.ts";

const provider = useFakeProvider();
const folder = join(newFolder(), "my data");
const local = { env: { AGW_DATA_DIR: folder, PORT: "0" } };
const readJson = (name) => JSON.parse(readFileSync(join(folder, name), "utf8"));
const firstTurn = (text) => startNode([resolve("examples/first-turn.js"), text], local).ended;

let server: ReturnType<typeof startAgw>;
let credentials: Record<string, string>;
let api: Caller;

async function start(variables = {}, startCommand = startAgw) {
  await stop();
  server = startCommand(["serve"], { env: { ...local.env, ...variables } });
  await expect.poll(() => server.output, { timeout: 55_000 }).toContain("Press Ctrl-C");

  credentials = readJson("credentials.json");
  api = createCaller(credentials, { key: credentials.apiKey });
}

function stop() {
  server?.child.kill("SIGINT");
  return server?.ended;
}

afterAll(stop);

describe("the first start", () => {
  test("streams the demo model's answer to the example", async () => {
    await start({ AGW_ALLOWED_ORIGINS: "https://app.example" }, startAgwFromSource);

    expect(server.output).toContain(`running at ${credentials.url}`);
    expect(server.output).toContain("scripted demo model");
    expect(await firstTurn("Grüße 👋")).toEqual(
      success('You said: "Grüße 👋"\n\nThis reply is scripted'),
    );
  });

  test("passes settings on, and chooses Development", async () => {
    const origin = "https://app.example";
    const { headers } = await api.raw("GET", "/api/agents", { headers: { origin } });

    expect(headers.get("access-control-allow-origin")).toBe(origin);
    expect((await fetch(`${credentials.url}/openapi/v1.json`)).status).toBe(200);
  });

  test("keeps its secrets where only their owner can read them, and prints only where", async () => {
    const modes = ["", "credentials.json", "secret.json"].map(
      (name) => statSync(join(folder, name)).mode & 0o777,
    );
    const browser = createCaller(credentials);
    await browser.post("/api/auth/login", { password: credentials.adminPassword });

    expect(modes).toEqual([0o700, 0o600, 0o600]);
    expect(await browser.get("/api/auth/session")).toMatchObject({ isAdmin: true });
    expect(server.output).toContain(join(folder, "credentials.json"));
    expect(server.output).not.toContain(credentials.apiKey);
    expect(server.output).not.toContain(credentials.adminPassword);
    expect(server.output).not.toContain(readJson("secret.json").AGW_SECRET);
  });

  test("answers to no other host name", async () => {
    const request = get(`${credentials.url}/api/health/live`, { headers: { host: "a.example" } });
    const [response] = await once(request, "response");

    expect(response.resume().statusCode).toBe(403);
  });

  test("is what other commands call, with no setting", async () => {
    expect(await agw(["reencrypt"], local)).toEqual(success("Secrets encrypted again: 0"));
  });

  test("leaves neither its folder nor its port to a second gateway", async () => {
    const [sameFolder, samePort] = await Promise.all([
      agw(["serve"], local),
      agw(["serve"], { env: { PORT: new URL(credentials.url).port } }),
    ]);

    expect(sameFolder).toEqual(failure(`is in use by the gateway at ${credentials.url}`));
    expect(samePort).toEqual(failure("set PORT to another"));
  });

  test("stops on Ctrl-C, and takes workerd and its lock along", async () => {
    expect(await stop()).toMatchObject({ status: 0 });
    expect(readdirSync(folder)).not.toContain("lock");
    expect(await firstTurn("Hello")).toEqual(failure("Is npm start running?"));
  });
});

describe("a later start", () => {
  test("in Production says that the demo model does not run", async () => {
    await start({ AGW_ENVIRONMENT: "Production" });

    expect(server.output).toContain("the demo model, which Production refuses");
  });

  test("with a key moves the same agent to the provider, and keeps the credentials", async () => {
    const { apiKey, adminPassword } = credentials;

    await start({
      OPENAI_API_KEY: ` ${provider.apiKey}\r`,
      OPENAI_BASE_URL: `${provider.endpointOf("OpenAIChatCompletions")}/`,
      AGW_MODEL: "a-model",
    });

    expect(credentials).toMatchObject({ apiKey, adminPassword });
    expect(await api.get("/api/agents")).toMatchObject([{ name: "starter" }]);
    expect(await firstTurn("Hi")).toEqual({ status: 0, stdout: "You said: Hi\n", stderr: "" });
    expect(provider.requests).toMatchObject([{ model: "a-model" }]);
    expect(server.output).not.toContain(provider.apiKey);
  });

  test("without the key stays on the provider, and replaces a revoked API key", async () => {
    const { apiKey, adminPassword: password } = credentials;
    const browser = createCaller(credentials);
    await browser.post("/api/auth/login", { password });
    const [{ id }] = await browser.get("/api/auth/tokens");
    await browser.delete(`/api/auth/tokens/${id}`);

    await start();

    expect(credentials.apiKey).not.toBe(apiKey);
    expect(await firstTurn("Again")).toEqual({
      status: 0,
      stdout: "You said: Again\n",
      stderr: "",
    });
  });

  test("with Anthropic's key moves the agent on, with what the user has changed", async () => {
    const [agent] = await api.get("/api/agents");
    await api.put(`/api/agents/${agent.id}`, { ...agent, systemPrompt: "Answer in verse." });

    await start({
      ANTHROPIC_API_KEY: provider.apiKey,
      ANTHROPIC_BASE_URL: provider.endpointOf("Anthropic"),
    });
    await firstTurn("Hi");

    expect(provider.requests).toMatchObject([
      { providerType: "Anthropic", system: expect.stringContaining("Answer in verse.") },
    ]);
  });

  test("does not bring a deleted starter agent back", async () => {
    const [agent] = await api.get("/api/agents");
    await api.delete(`/api/agents/${agent.id}`);

    await start();

    expect(await api.get("/api/agents")).toEqual([]);
  });

  test("never goes back to a generated secret that has been replaced", async () => {
    const { AGW_SECRET: generated } = readJson("secret.json");
    await stop();

    const mistyped = await agw(["serve"], { env: { ...local.env, AGW_SECRET: "short" } });
    expect(mistyped).toEqual(failure("AGW_SECRET"));
    expect(readJson("secret.json")).toEqual({ AGW_SECRET: generated });

    await start({ AGW_SECRET: "n".repeat(64) });
    expect(await agw(["reencrypt"], local)).toEqual(success("Secrets encrypted again: 2"));
    await stop();

    expect(readJson("secret.json")).toEqual({ AGW_PREVIOUS_SECRET: generated });
    expect(await agw(["serve"], local)).toEqual(failure("an AGW_SECRET that is not kept there"));
  });
});

test.each([
  ["PORT", "eighty"],
  ["AGW_HOST_ROLE", "Both"],
])("a wrong %s stops the start, and is named", async (name, value) => {
  expect(await agw(["serve"], { env: { PORT: "0", [name]: value } })).toEqual(failure(name));
});
