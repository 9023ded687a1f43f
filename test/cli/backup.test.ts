// One backup and one gateway to restore it into, so these tests run in order.
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createCaller } from "../support/api.ts";
import { createTap, useFakeProvider } from "../support/fake-provider/index.ts";
import { adminPassword, type Gateway, startGateway, useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { rowsOf, skillWith } from "./backup-fixtures.ts";
import { agw, failure, newFolder, success } from "./command.ts";

const oldSecret = "the root secret of the old gateway";
const newPassword = "the new gateway's password";

const source = useGateway({ AGW_SECRET: oldSecret });
const provider = useFakeProvider();
const folder = newFolder();
const file = join(folder, "my backup.tar.gz");

let target: Gateway;
let user: Awaited<ReturnType<typeof target.addUser>>;
let agent: { id: string };
let skill: { id: string };
let finished: { conversationId: string; projectId: string };
let running: typeof finished;

const backUp = (path, key = source.api.key) =>
  agw(["backup", path], { env: { AGW_URL: `${source.gateway.url}/`, AGW_API_KEY: key } });

const restore = (...words) =>
  agw(["restore", ...words], { env: { AGW_URL: target.url, AGW_ADMIN_PASSWORD: newPassword } });

const messagesOf = (api, { conversationId, projectId }) =>
  api.get(`/api/projects/${projectId}/conversations/${conversationId}/messages`);

async function addKeyNamedOps(gateway) {
  const browser = createCaller(gateway);
  const password = gateway === target ? newPassword : adminPassword;

  await browser.post("/api/auth/login", { password });
  const { token } = await browser.post("/api/auth/tokens", { name: "ops" });
  if (gateway === target) await browser.post("/api/auth/logout");

  return createCaller(gateway, { key: token });
}

// A real libSQL server has one database, and a round trip takes two.
describe.skipIf(process.env.AGW_TEST_LIBSQL_URL)("a round trip", () => {
  beforeAll(async () => {
    target = await startGateway({ AGW_ADMIN_PASSWORD: newPassword });
  });
  afterAll(() => target?.stop());

  test("a backup is one owner-only file with no secret in clear", async () => {
    user = await source.gateway.addUser();
    agent = await addAgent(user, provider);
    skill = await user.post("/api/skills", skillWith(2_000_000));
    await addKeyNamedOps(source.gateway);

    const [one, other] = [await openHub(source.gateway, user), await openHub(source.gateway, user)];
    [finished, running] = [one, other];
    await one.run(agent, "Remember 'Zoë' 🗺️\r\n\u0000");

    const tap = createTap();
    provider.script({ text: tap });
    const turnId = await other.start(agent, "Take your time");
    tap.send("Half an ans");
    await other.until(() => other.turn(turnId).text);

    expect(await backUp(file)).toEqual(success("and 2 conversations"));
    expect(statSync(file).mode & 0o777).toBe(0o600);

    const text = gunzipSync(readFileSync(file)).toString();
    for (const secret of [provider.apiKey, user.key, oldSecret, adminPassword]) {
      expect(text.includes(secret)).toBe(false);
    }

    tap.end();
    await other.finished(turnId);
  });

  test("a backup replaces no file, and leaves none when it is refused", async () => {
    const outcomes = await Promise.all([backUp(file), backUp(join(folder, "mine"), user.key)]);

    expect(outcomes).toEqual([failure("never replaces"), failure("Only an administrator")]);
    expect(readdirSync(folder)).toEqual(["my backup.tar.gz"]);
  });

  test("a cut file, another file, or a gateway without the secret restores nothing", async () => {
    const cut = join(folder, "cut.tar.gz");
    writeFileSync(cut, readFileSync(file).subarray(0, -4));

    expect(await Promise.all([restore(cut), restore(resolve("README.md")), restore(file)])).toEqual(
      [
        failure("cannot be read as a whole backup"),
        failure("cannot be read as a whole backup"),
        failure("AGW_PREVIOUS_SECRET"),
      ],
    );
    expect(await rowsOf(target, "agents")).toEqual([]);
  });

  test("an empty gateway gets the rows, the keys and the conversations", async () => {
    await target.restart({ AGW_PREVIOUS_SECRET: oldSecret });
    const ownKey = await addKeyNamedOps(target);

    expect(await restore(file)).toEqual(success("and 2 conversations"));
    expect(await ownKey.get("/api/auth/session")).toMatchObject({ authenticated: true });

    for (const table of ["providers", "models", "links", "agents", "skills", "skill_files"]) {
      expect(await rowsOf(target, table)).toEqual(await rowsOf(source.gateway, table));
    }

    const restored = createCaller(target, { key: user.key });
    expect(await messagesOf(restored, finished)).toEqual(await messagesOf(user, finished));

    const { conversationId, projectId } = finished;
    const hub = await openHub(target, restored, { conversationId, projectId });
    expect(await hub.run(agent, "Who?")).toMatchObject({ status: "completed" });
    expect(provider.requests.at(-1).messages[0].text).toContain("Zoë");
  });

  test("a turn that was running comes back interrupted, with its text so far", async () => {
    const restored = createCaller(target, { key: user.key });

    expect(JSON.stringify(await messagesOf(restored, running))).toContain("Half an ans");
    expect((await rowsOf(target, "turns")).flat()).toContain("interrupted");
  });

  test("no login comes back, and the new gateway keeps its own password", async () => {
    expect((await rowsOf(source.gateway, "credentials")).flat()).toContain("login");
    expect((await rowsOf(target, "credentials")).flat()).not.toContain("login");

    await expect(target.signIn()).rejects.toMatchObject({ code: 4010004 });
  });

  test("a gateway with data takes a backup only with --overwrite", async () => {
    const restored = createCaller(target, { key: user.key });

    expect(await restore(file)).toEqual(failure("has data already"));
    expect(await restore(file, "--overwrite")).toEqual(success("Restored"));
    expect(await messagesOf(restored, finished)).toEqual(await messagesOf(user, finished));
  });

  test("--overwrite leaves a skill with its files of that time, and no piece of later ones", async () => {
    const restored = createCaller(target, { key: user.key });
    const path = `/api/skills/file?id=${skill.id}&path=map.bin`;
    await restored.put(`/api/skills/${skill.id}`, skillWith(2_400_000));

    expect(await restore(file, "--overwrite")).toEqual(success("Restored"));
    expect((await restored.get(path)).content === (await user.get(path)).content).toBe(true);
  });

  test("--overwrite says so if another record has taken a name", async () => {
    const restored = createCaller(target, { key: user.key });
    await restored.delete(`/api/skills/${skill.id}`);
    const { id } = await restored.post("/api/skills", skillWith(1));

    expect(await restore(file, "--overwrite")).toEqual(failure("Rename or delete"));
    await restored.delete(`/api/skills/${id}`);
  });

  test("--overwrite never gives a user's id to someone else", async () => {
    await target.query("update users set subject = 'another' where id = ?", user.userId);
    await target.query("delete from agents");

    expect(await restore(file, "--overwrite")).toEqual(failure("is someone else here"));
    expect(await rowsOf(target, "agents")).toEqual([]);
  });
});

test("an API key cannot write rows, not even the administrator's", async () => {
  const form = new FormData();
  form.set("page", new File(["{}"], "page.json"));

  expect((await source.api.send("PUT", "/api/backup/rows", form)).status).toBe(403);
});

test("a backup from a later version is refused", async () => {
  const body = { migrations: ["9999_future"], secretSamples: [] };

  await expect(source.api.post("/api/backup/check", body)).rejects.toThrow("Upgrade first");
});
