import { join } from "node:path";
import { expect, test } from "vitest";
import { readArchive } from "../../src/cli/backup/archive.ts";
import { valuesOf } from "../../src/cli/backup/format.ts";
import { saveBackup } from "../../src/cli/commands/backup.ts";
import { withoutStrays } from "../../src/cli/commands/restore.ts";
import { createClient } from "../../src/client/index.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { rowsOf, skillWith } from "./backup-fixtures.ts";
import { newFolder } from "./command.ts";

const source = useGateway();
const provider = useFakeProvider();

const clientWith = (fetcher) =>
  createClient({ url: source.gateway.url, key: source.api.key, fetch: fetcher });

/** A client that lets something happen just before its first request whose URL matches. */
function interruptedAt(pattern, interruption) {
  let happened: Promise<unknown> | undefined;

  return clientWith(async (request) => {
    if (pattern.test(request.url)) happened ??= interruption();
    await happened;

    return fetch(request);
  });
}

const secondPageOf = (table) => new RegExp(`table=${table}&after=[1-9]`);

async function backUpWith(client) {
  const path = join(newFolder(), "backup.tar.gz");
  const entries = {};

  await saveBackup(client, path);
  for await (const { name, content } of readArchive(path)) entries[name] = content.toString();

  return entries;
}

const savedValues = (entries, table, column) =>
  Object.keys(entries)
    .filter((name) => name.startsWith(`database/${table}/`))
    .flatMap((name) => valuesOf(JSON.parse(entries[name]), column));

const tableCount = async () => (await rowsOf(source.gateway, "sqlite_master")).length;

test("a name that passes to another record between two pages is saved once", async () => {
  const { api } = source;
  const { id } = await api.post("/api/projects", { name: "passed" });

  const entries = await backUpWith(
    interruptedAt(secondPageOf("projects"), async () => {
      await api.put(`/api/projects/${id}`, { name: "renamed" });
      await api.post("/api/projects", { name: "passed" });
    }),
  );

  expect(savedValues(entries, "projects", "name").filter((name) => name === "passed")).toEqual([
    "passed",
  ]);
});

test("a skill that is replaced between two pages is saved with pieces of one version", async () => {
  const { api } = source;
  const { id } = await api.post("/api/skills", skillWith(2_000_000));

  const entries = await backUpWith(
    interruptedAt(secondPageOf("skill_files"), () =>
      api.put(`/api/skills/${id}`, skillWith(2_000_001)),
    ),
  );
  await api.delete(`/api/skills/${id}`);

  expect(savedValues(entries, "skill_files", "size").slice(1)).toEqual(Array(3).fill(2_000_000));
});

test("nothing is saved of a user who comes too late, whose id someone else would get", async () => {
  let late: { userId: string };

  const entries = await backUpWith(
    interruptedAt(/table=projects/, async () => {
      late = await source.gateway.addUser();
      await (await openHub(source.gateway, late)).run(await addAgent(late, provider), "Hi");
    }),
  );

  for (const [table, column] of [
    ["users", "id"],
    ["providers", "owner_id"],
    ["agents", "owner_id"],
    ["projects", "owner_id"],
    ["usage", "user_id"],
  ]) {
    expect(savedValues(entries, table, column), table).not.toContain(late.userId);
  }
});

test("no table that is read without a snapshot has a rule that two pages could break", async () => {
  const { snapshot, tables } = await source.api.post("/api/backup/snapshot");
  const schema = await rowsOf(source.gateway, "sqlite_master");
  await source.api.delete(`/api/backup/snapshot?snapshot=${snapshot}`);

  const live = tables.filter((table) => !schema.flat().includes(`_snapshot_${snapshot}_${table}`));
  const definitions = schema.filter(([, , table]) => live.includes(table)).map((row) => row.at(-1));

  expect(live).toContain("turns");
  expect(definitions.join("\n")).not.toMatch(/unique|references/i);
});

test("a backup leaves no copy in the database, whether it ends well or fails", async () => {
  const before = await tableCount();

  await backUpWith(clientWith(fetch));
  expect(await tableCount()).toBe(before);

  const failing = clientWith((request) =>
    /table=agents/.test(request.url) ? Response.error() : fetch(request),
  );

  await expect(backUpWith(failing)).rejects.toThrow();
  expect(await tableCount()).toBe(before);
});

test("the copy of a backup that was killed goes after a day", async () => {
  const before = await tableCount();
  const { snapshot } = await source.api.post("/api/backup/snapshot");
  const withCopy = await tableCount();

  const old = `_snapshot_${snapshot - 25 * 3_600_000}_users`;
  await source.gateway.query(`create table ${old} as select * from users`);
  await source.api.post("/api/projects", { name: "wakes-the-janitor", retentionDays: 1 });
  await expect.poll(tableCount).toBe(withCopy);

  await source.api.delete(`/api/backup/snapshot?snapshot=${snapshot}`);
  expect(await tableCount()).toBe(before);
});

test("a backup that a later one overtakes fails, and says so", async () => {
  const client = interruptedAt(/table=agents/, () => source.api.post("/api/backup/snapshot"));

  await expect(backUpWith(client)).rejects.toThrow("later backup");
});

test("a conversation that comes only in part fails the backup", async () => {
  await (await openHub(source.gateway, source.api)).run(await addAgent(source.api, provider), "Hi");

  async function fetcher(request) {
    const response = await fetch(request);
    if (!request.url.includes("/conversation?")) return response;

    const { headers } = response;
    return new Response((await response.text()).replace(/.*\n$/, ""), { headers });
  }

  await expect(backUpWith(clientWith(fetcher))).rejects.toThrow("came only in part");
});

test("a conversation that is deleted meanwhile is left out", async () => {
  const hub = await openHub(source.gateway, source.api);
  const { conversationId, projectId } = hub;
  await hub.run(await addAgent(source.api, provider), "Soon gone");

  const client = interruptedAt(/table=usage/, () =>
    source.api.delete(`/api/projects/${projectId}/conversations/${conversationId}`),
  );

  const entries = await backUpWith(client);
  expect(Object.keys(entries).join()).not.toContain(conversationId);

  // Its row was read before it went, and must not come back without its content.
  const page = JSON.parse(entries["database/conversations/1.json"]);
  const restored = withoutStrays(page, new Set(Object.keys(entries)));
  expect(restored.rows).toEqual(page.rows.filter((row) => !row.includes(conversationId)));
  expect(restored.rows).toHaveLength(page.rows.length - 1);
});
