import { readdirSync, readFileSync } from "node:fs";
import Database from "libsql";
import { afterAll } from "vitest";
import { useGateway } from "../support/gateway.ts";
import { startLibsqlServer } from "../support/libsql-server.ts";

/** A gateway on a database server of its own, which shows each round trip and can hold one back. */
export async function useWatchedGateway() {
  const libsql = await startLibsqlServer();
  const server = useGateway(libsql.settings);
  afterAll(() => libsql.stop());

  /** Awaits `listener` with the statements of each round trip of the action, before they run. */
  async function watching(listener, action) {
    libsql.beforeAnswer = (_, requests) =>
      listener(requests.flatMap(({ sql, stmt }) => sql ?? stmt?.sql ?? []));

    try {
      return await action();
    } finally {
      libsql.beforeAnswer = async () => {};
    }
  }

  /** The statements of each round trip. The action is given that list as it grows. */
  async function tripsOf(action) {
    const trips = [];
    await watching(
      (statements) => trips.push(statements),
      () => action(trips),
    );

    return trips;
  }

  return { server, watching, tripsOf };
}

/** For each statement that reads or writes, the steps by which SQLite runs it, one a line. */
export function plansOf(statements) {
  const folder = new URL("../../migrations/", import.meta.url);
  const database = new Database(":memory:");

  for (const name of readdirSync(folder)
    .filter((name) => name.endsWith(".sql"))
    .sort()) {
    database.exec(readFileSync(new URL(name, folder), "utf8"));
  }

  return statements
    .filter((sql) => /^(select|with|insert|update|delete)/.test(sql))
    .map((sql) => database.prepare(`explain query plan ${sql}`).all())
    .map((steps) => steps.map(({ detail }) => detail).join("\n"));
}
