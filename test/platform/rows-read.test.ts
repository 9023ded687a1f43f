// D1 bills by the rows that a statement reads, and tells their number.
import { readdir, readFile } from "node:fs/promises";
import { Miniflare } from "miniflare";
import { afterAll, beforeAll, expect, test } from "vitest";
import { selectBindable } from "../../src/agents/bindings.ts";
import { notIdle } from "../../src/conversations/list-routes.ts";
import { createDatabase, precompile } from "../../src/platform/database.ts";
import { createMcpServer } from "../../src/tools/mcp/saving.ts";
import { mayStart } from "../../src/usage/standing.ts";
import { budgets } from "../../src/usage/tables.ts";

const many = 300;
const ownerId = "1";

const miniflare = new Miniflare({ modules: true, script: "", cf: false, d1Databases: ["D1"] });
const d1 = await miniflare.getD1Database("D1");
let rowsRead = 0;

const database = createDatabase(async (statements) => {
  const answers = await d1.batch(
    statements.map(({ sql, params }) => d1.prepare(sql).bind(...params)),
  );
  for (const { meta } of answers) rowsRead += meta.rows_read;

  return answers.map(({ results }) => results.map(Object.values));
});

beforeAll(async () => {
  for (const name of (await readdir("migrations")).filter((name) => name.endsWith(".sql")).sort()) {
    const steps = (await readFile(`migrations/${name}`, "utf8")).split("--> statement-breakpoint");
    await d1.batch(steps.map((sql) => d1.prepare(sql)));
  }

  await fill("users", {});
  await fill("agents", { owner_id: ownerId });
  await fill("skills", { owner_id: ownerId });
  await fill("mcp_servers", { owner_id: ownerId });
  await fill("monthly_usage", { scope: "'user'", month: "'2027-01'" });
  await fill("conversations", { owner_id: ownerId, project_id: "'project'" });
  await fill("usage", { user_id: ownerId, day: "'2027-01-01'" });
});
afterAll(() => miniflare.dispose());

/** Adds many rows. A required column that is not given holds the row's number. */
async function fill(table, values) {
  const { results: columns } = await d1.prepare(`pragma table_info(${table})`).all();
  const names = columns.filter(({ notnull }) => notnull).map(({ name }) => name);

  await d1
    .prepare(
      `with recursive rows (n) as (select 1 union all select n + 1 from rows where n < ${many})
       insert into ${table} (${names}) select ${names.map((name) => values[name] ?? "n")} from rows`,
    )
    .run();
}

async function counted(action) {
  rowsRead = 0;
  const result = await action();
  expect(rowsRead).toBeLessThan(many / 10);

  return result;
}

test("binding a skill and a server reads none of the owner's others", async () => {
  const ids = { skillIds: ["7"], mcpToolServerIds: ["8"] };

  expect(await counted(() => selectBindable(database, ownerId, ids))).toHaveLength(2);
});

test("a new MCP server reads only the agents that it is for", async () => {
  const settings = { name: "new", transportType: "stdio", enabled: true, agentIds: ["7"] };
  const server = await counted(() => createMcpServer({ database }, ownerId, settings));

  expect(server.agentMcpToolServers).toMatchObject([{ agentId: "7" }]);
});

test("checking a budget reads none of the month's usage row by row", async () => {
  const admitted = precompile((builder) => builder.select().from(budgets).where(mayStart));
  const unknown = { conversationId: "", turnId: "", traceId: "", credentialId: "" };

  await database.insert(budgets).values([
    { scope: "default", id: "", monthlyTokens: 1_000_000, maxRunningTurns: 5 },
    { scope: "user", id: "2", monthlyTokens: 1 },
  ]);
  const [rows] = await counted(() =>
    database.batch([admitted({ ...unknown, ownerId, now: "2027-01-02" })]),
  );

  expect(rows).toHaveLength(2);
});

test("a project's activity reads none of its completed conversations", async () => {
  await d1.exec("update conversations set last_status = iif(id = '7', 'failed', 'completed')");

  const [rows] = await counted(() => database.batch([notIdle({ ownerId, projectId: "project" })]));

  expect(rows).toMatchObject([{ conversationId: "7", status: "failed" }]);
});
