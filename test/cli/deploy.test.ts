// The real wrangler against one stand-in account, so the first tests run in order.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { deploymentOf } from "../../src/cli/deployment/config.ts";
import { parseSettings } from "../../src/cli/deployment/settings.ts";
import { agw, failure, newFolder, startAgwFromSource, success } from "./command.ts";
import { startFakeCloudflare } from "./fake-cloudflare.ts";

vi.setConfig({ testTimeout: 180_000 });

const cloudflare = await startFakeCloudflare();
const folder = newFolder();
const temporary = newFolder();

const env = { ...cloudflare.variables, AGW_DATA_DIR: folder };
const deploy = (words = [], variables = {}) =>
  agw(["deploy", ...words], { env: { ...env, TMPDIR: temporary, ...variables } });

const bindingsOf = (worker) => cloudflare.workers.get(worker).bindings;
const secretsPathOf = (worker) => join(folder, "deployments", `${worker}.json`);

function secretsOf(worker) {
  const secrets = Object.values(bindingsOf(worker)).filter(({ type }) => type === "secret_text");

  return Object.fromEntries(secrets.map(({ name, text }) => [name, text]));
}

describe("in an account", () => {
  test("the first deploy makes a Worker, a database and secrets, which it never prints", async () => {
    const outcome = await deploy(["--set", "AGW_PUBLIC_URL=https://agents.example.com"]);
    expect(outcome).toEqual(success(secretsPathOf("agw-edge")));

    const secrets = secretsOf("agw-edge");

    expect(cloudflare.databases).toEqual([{ name: "agw-edge", uuid: expect.any(String) }]);
    expect(bindingsOf("agw-edge")).toMatchObject({
      DATABASE: { id: cloudflare.databases[0].uuid },
      AGW_SECRET: { text: expect.stringMatching(/^[\da-f]{64}$/) },
      AGW_ON_CLOUDFLARE: { text: "true" },
    });
    expect(JSON.parse(readFileSync(secretsPathOf("agw-edge"), "utf8"))).toEqual(secrets);
    expect(statSync(secretsPathOf("agw-edge")).mode & 0o777).toBe(0o600);
    expect(outcome.stdout + outcome.stderr).not.toContain(secrets.AGW_SECRET);
    expect(outcome.stdout + outcome.stderr).not.toContain(secrets.AGW_ADMIN_PASSWORD);
    expect(readdirSync(temporary).filter((name) => name.startsWith("agw-"))).toEqual([]);
  });

  test("a deploy from another machine keeps the secrets, the settings and the database", async () => {
    const before = bindingsOf("agw-edge");
    const outcome = await deploy(["--plane", "data"], { AGW_DATA_DIR: newFolder() });

    expect(outcome).toEqual(success("Its secrets are unchanged"));
    expect(cloudflare.workers.get("agw-edge").uploads).toHaveLength(2);
    expect(bindingsOf("agw-edge")).toEqual({
      ...before,
      AGW_HOST_ROLE: expect.objectContaining({ text: "DataPlane" }),
    });
  });

  test("a control plane shares the secrets, the database and the objects", async () => {
    expect(await deploy(["--plane", "control"])).toEqual(success("Deployed control-agw-edge"));

    expect(secretsOf("control-agw-edge")).toEqual(secretsOf("agw-edge"));
    expect(cloudflare.workers.get("control-agw-edge").migrationTag).toBeUndefined();
    expect(bindingsOf("control-agw-edge")).toMatchObject({
      AGW_HOST_ROLE: { text: "ControlPlane" },
      DATABASE: { id: bindingsOf("agw-edge").DATABASE.id },
      CONVERSATIONS: { script_name: "agw-edge" },
      JANITOR: { script_name: "agw-edge" },
    });
  });

  test("a tenant, here deployed from a clone, shares nothing", async () => {
    const { ended } = startAgwFromSource(["deploy", "--tenant", " Acme"], { env });
    expect(await ended).toEqual(success("Deployed agw-edge-acme"));

    const [main, tenant] = ["agw-edge", "agw-edge-acme"].map(bindingsOf);

    expect(cloudflare.databases).toMatchObject([{}, { uuid: tenant.DATABASE.id }]);
    expect(tenant.AGW_SECRET.text).not.toBe(main.AGW_SECRET.text);
    expect(tenant.AGW_ADMIN_PASSWORD.text).not.toBe(main.AGW_ADMIN_PASSWORD.text);
    expect(tenant.CONVERSATIONS.script_name).toBeUndefined();
    expect(tenant.AGW_PUBLIC_URL).toBeUndefined();
  });

  test("secrets that cannot be listed are not taken for missing", async () => {
    cloudflare.failingCall = "GET /workers/scripts/agw-edge/secrets";
    cloudflare.calls.length = 0;

    expect(await deploy([], { AGW_DATA_DIR: newFolder() })).toEqual(failure("An unknown error"));
    expect(cloudflare.calls).toEqual([cloudflare.failingCall]);
  });
});

describe("before anything is sent", () => {
  test.each([
    ["a wrong setting", ["--set", "AGW_PUBLIC_URL=example.com"], {}, "AGW_PUBLIC_URL: must be"],
    ["a dry run that npm has swallowed", [], { npm_config_dry_run: "true" }, "Put -- before"],
  ])("%s is refused", async (_name, words, variables, message) => {
    cloudflare.calls.length = 0;

    expect(await deploy(words, variables)).toEqual(failure(message));
    expect(cloudflare.calls).toEqual([]);
  });

  test.each(["", "a b", "-a", "a/../b", "é", "a".repeat(41)])(
    "%j is no tenant's name",
    async (tenant) => {
      await expect(deploymentOf({ tenant }, {})).rejects.toThrow("A tenant's name has");
    },
  );

  test("--set takes settings as people type them, but no secret", () => {
    expect(parseSettings([" agw_public_url = https://a.example/?a=b "])).toEqual({
      AGW_PUBLIC_URL: "https://a.example/?a=b",
    });
    expect(() => parseSettings(["AGW_PUBLIC_URL"])).toThrow("AGW_NAME=VALUE");

    for (const name of ["SECRET", "ADMIN_PASSWORD", "LIBSQL_TOKEN", "LOGIN_PROVIDERS"]) {
      expect(() => parseSettings([`AGW_${name}=x`])).toThrow("is a secret");
    }
  });
});
