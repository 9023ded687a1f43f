import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { eq } from "drizzle-orm";
import { Miniflare } from "miniflare";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import bundled from "../../migrations/migrations.js";
import { credentials, users } from "../../src/auth/tables.ts";
import { createDatabase, type Database, inList } from "../../src/platform/database.ts";
import { createLog } from "../../src/platform/log.ts";
import { createDriver, type Driver, statement, violates } from "../../src/platform/sql/drivers.ts";
import { migrate, migratingFirst } from "../../src/platform/sql/migrate.ts";
import { startLibsqlServer } from "../support/libsql-server.ts";

const createTime = "2026-01-01T00:00:00.000Z";
const user = (id) => ({ id, displayName: `User ${id}`, createTime });
const key = (id, userId) => ({ id, userId, kind: "key", tokenHash: id, createTime });
const failureOf = (query) => query.then(undefined, (error) => error);

const engines = {
  async D1() {
    const miniflare = new Miniflare({ modules: true, script: "", d1Databases: ["DB"], cf: false });

    return [createDriver(await miniflare.getD1Database("DB"), {}), () => miniflare.dispose()];
  },

  async libSQL() {
    const server = await startLibsqlServer();

    return [createDriver(undefined, server), server.stop];
  },
};

afterEach(() => vi.restoreAllMocks());

describe.each(Object.keys(engines))("on %s", (engine) => {
  let driver: Driver;
  let database: Database;
  let stop: () => unknown;
  const query = async (sql, ...params) => (await driver([statement(sql, ...params)]))[0];

  beforeAll(async () => {
    [driver, stop] = await engines[engine]();
    database = createDatabase(driver);
  });
  afterAll(() => stop());

  test("isolates that all find the database empty migrate it once", async () => {
    const looks = [];

    // Each racer goes on only when all have looked.
    const racer = (statements, timeoutMs) => {
      const answer = driver(statements, timeoutMs);
      if (looks.length < 4) looks.push(answer);

      return answer.then((rows) => Promise.all(looks).then(() => rows));
    };

    await Promise.all([racer, racer, racer, racer].map(migrate));
    await migrate(driver);

    expect((await query("select name from applied_migrations")).flat()).toEqual(
      bundled.journal.entries.map(({ tag }) => tag),
    );
  });

  test("the first statements take one round trip, and run once even if a migration is due", async () => {
    await query("create table visits (number)");
    const visit = [statement("insert into visits values (1) returning number")];
    const counted = vi.fn(driver);

    expect(await migratingFirst(counted)(visit)).toEqual([[[1]]]);
    expect(counted).toHaveBeenCalledOnce();

    // The newest migration is made to look due, and only its record is let through.
    await query(
      "delete from applied_migrations where name = ?",
      bundled.journal.entries.at(-1).tag,
    );
    const recording = (statements) =>
      driver(statements[0].sql.startsWith("insert into applied") ? [statements[0]] : statements);

    expect(await migratingFirst(recording)(visit)).toEqual([[[1]]]);
    expect(await query("select count(*) as total from visits")).toEqual([[2]]);
    expect(await query("select * from applied_migrations")).toHaveLength(
      bundled.journal.entries.length,
    );
  });

  test("a join keeps columns of the same name apart, in a batch too", async () => {
    await database.insert(users).values(user("7"));
    await database.insert(credentials).values([key("a", "7"), key("b", "7")]);

    const join = database
      .select({ key: credentials.id, user: users.id, name: users.displayName })
      .from(credentials)
      .innerJoin(users, eq(users.id, credentials.userId))
      .orderBy(credentials.id);
    const rows = ["a", "b"].map((id) => ({ key: id, user: "7", name: "User 7" }));

    expect(await join).toEqual(rows);
    expect(await database.batch([join, join])).toEqual([rows, rows]);
    expect(await query("with t as (select 5 as id) select id, 6 as id from t")).toEqual([[5, 6]]);
  });

  test("a selected constant never changes places with another column", async () => {
    const outcome = await query("select 'first' as name, 0").catch((error) => error.message);

    expect(outcome).toEqual(engine === "D1" ? expect.stringContaining("alias") : [["first", 0]]);
  });

  test("foreign keys hold, and a failed batch changes nothing", async () => {
    const error = await failureOf(
      database.batch([
        database.insert(users).values(user("8")),
        database.insert(credentials).values(key("c", "nobody")),
      ]),
    );

    expect(violates(error, "FOREIGN KEY")).toBe(true);
    expect(await database.select().from(users).where(eq(users.id, "8"))).toEqual([]);
  });

  test("a violation names its table, also in a statement that returns rows", async () => {
    const error = await failureOf(database.insert(users).values(user("7")).returning());

    expect(violates(error, "UNIQUE", "users")).toBe(true);
    expect(violates(error, "UNIQUE", "credentials")).toBe(false);
  });

  test("a caller's text is neither taken for a violation nor logged", async () => {
    const displayName = "private words: FOREIGN KEY constraint failed";
    const error = await failureOf(database.insert(users).values({ ...user("7"), displayName }));
    const output = vi.spyOn(console, "error").mockImplementation(() => {});
    createLog().error("failure", error);

    expect(violates(error, "FOREIGN KEY")).toBe(false);
    expect(output.mock.lastCall[0]).toContain("UNIQUE constraint failed");
    expect(output.mock.lastCall[0]).not.toContain("private words");
  });

  test("a list may be longer than D1's 100 parameters", async () => {
    const ids = Array.from({ length: 500 }, (_, index) => String(index));

    expect(await database.select().from(users).where(inList(users.id, ids))).toHaveLength(1);
  });

  test("a wrong statement is not reported as an outage", async () => {
    const error = await failureOf(query("select * from nowhere"));

    expect(error.message).toContain("no such table");
    expect(error.kind).toBeUndefined();
  });
});

describe("a libSQL server", () => {
  const ping = [statement("select 1")];
  const unavailable = { kind: "DatabaseUnavailable" };

  test("that hangs times out, and its request is dropped", async () => {
    const server = await startLibsqlServer();
    onTestFinished(server.stop);
    let isDropped = false;
    server.beforeAnswer = async (response) => {
      await once(response, "close");
      isDropped = true;
    };

    await expect(createDriver(undefined, server)(ping, 1000)).rejects.toMatchObject(unavailable);
    await expect.poll(() => isDropped).toBe(true);
  });

  test("that refuses the token, or is gone, is unavailable", async () => {
    const server = await startLibsqlServer();
    const stranger = createDriver(undefined, { libsql: { ...server.libsql, authToken: "wrong" } });
    await expect(stranger(ping)).rejects.toMatchObject(unavailable);

    server.stop();
    await expect(createDriver(undefined, server)(ping)).rejects.toMatchObject(unavailable);
  });

  test("with a libsql:// address is called over HTTPS", async () => {
    const fetch = vi.spyOn(globalThis, "fetch").mockRejectedValue(new Error("offline"));
    await failureOf(createDriver(undefined, { libsql: { url: "libsql://db.example" } })(ping));

    expect(fetch.mock.lastCall[0].url).toBe("https://db.example/v2/pipeline");
  });
});

test("first statements that meet an outage are not sent again, since they may have run", async () => {
  const d1 = { batch: vi.fn().mockRejectedValue(new Error()), prepare: () => ({ bind() {} }) };

  await expect(migratingFirst(createDriver(d1, {}))([])).rejects.toThrow("not available");
  expect(d1.batch).toHaveBeenCalledOnce();
});

test.each([
  ["Network connection lost.", "Try again"],
  ["D1 DB is overloaded. Too many requests queued.", "Try again"],
  ["Exceeded maximum DB size.", "is full"],
  ["Your account has exceeded D1's free tier daily row write limit.", "midnight UTC"],
])("hosted D1's %j is an outage that says %j", async (text, advice) => {
  const d1 = { batch: () => Promise.reject(new Error(`D1_ERROR: ${text}`)) };

  await expect(createDriver(d1, {})([])).rejects.toMatchObject({
    kind: "DatabaseUnavailable",
    message: expect.stringContaining(advice),
  });
});

// drizzle-kit rebuilds a table between two such pragmas. In a transaction they do nothing, so
// dropping the old table would delete the rows that refer to it.
test("no migration counts on turning foreign keys off", () => {
  for (const file of readdirSync("migrations").filter((name) => name.endsWith(".sql"))) {
    expect(readFileSync(`migrations/${file}`, "utf8")).not.toMatch(/pragma foreign_keys/i);
  }
});
