import bundled from "../../../migrations/migrations.js";
import { type Driver, isOutage, statement, violates } from "./drivers.ts";

/** Building an index on a large table takes longer than any query. */
const migrationTimeoutMs = 120_000;

/** The migrations that this version has, oldest first. */
export const migrationNames = bundled.journal.entries.map(({ tag }) => tag);

/** Ends its transaction unless the newest migration is in. Only a trigger can use `raise`. */
const requireNewest = statement(
  "select json(iif(exists (select * from applied_migrations where name = ?), 'true', 'not JSON'))",
  migrationNames.at(-1),
);

/**
 * Runs statements after any migration that is due. Almost always none is, so the check travels
 * with the statements and costs no round trip.
 */
export function migratingFirst(driver: Driver): Driver {
  return async (statements, timeoutMs) => {
    try {
      return (await driver([requireNewest, ...statements], timeoutMs)).slice(1);
    } catch (error) {
      // After an outage the statements may have run. After any other failure none has.
      if (isOutage(error)) throw error;
    }

    await migrate(driver);

    return driver(statements, timeoutMs);
  };
}

/** Applies the files of migrations/ that the database has not seen, each in one transaction. */
export async function migrate(driver: Driver): Promise<void> {
  const [, rows = []] = await driver([
    statement("create table if not exists applied_migrations (name text primary key)"),
    statement("select name from applied_migrations"),
  ]);
  const applied = new Set(rows.flat());
  const scripts = Object.values(bundled.migrations);

  for (const [index, tag] of migrationNames.entries()) {
    if (applied.has(tag)) continue;

    const steps = scripts[index]?.split("--> statement-breakpoint") ?? [];
    try {
      // The name goes in first, so that of two racing isolates one fails before it changes anything.
      const claim = statement("insert into applied_migrations values (?)", tag);
      await driver([claim, ...steps.map((sql) => statement(sql))], migrationTimeoutMs);
    } catch (error) {
      if (!violates(error, "UNIQUE", "applied_migrations")) throw error;
    }
  }
}
