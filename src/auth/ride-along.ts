import type { BatchItem, BatchResponse } from "drizzle-orm/batch";
import { createDatabase, type Database } from "../platform/database.ts";
import type { Driver, Rows, Statement } from "../platform/sql/drivers.ts";

export interface Guarded {
  /** Its first round trip carries the check. No query gives a result unless the check passed. */
  database: Database;
  /** Settles as the check does, and sends it alone if no query has taken it along. */
  confirm(): Promise<void>;
}

/** Saves a round trip by sending a check to the database together with the next read. */
export function rideAlong<Check extends BatchItem<"sqlite">>(
  driver: Driver,
  check: Check,
  judge: (result: BatchResponse<[Check]>[0]) => void,
): Guarded {
  let verdict: Promise<unknown> | undefined;

  async function sendWithCheck(statements: Statement[]): Promise<Rows[]> {
    let results: Rows[] = [];

    const [checked] = await createDatabase(async (checks) => {
      results = await driver([...checks, ...statements]);
      return results.splice(0, checks.length);
    }).batch([check]);

    judge(checked);
    return results;
  }

  const guarded: Driver = async (statements) => {
    if (verdict) {
      await verdict;
      return driver(statements);
    }

    const results = sendWithCheck(statements);
    verdict = results;

    return results;
  };

  return {
    database: createDatabase(guarded),
    async confirm(): Promise<void> {
      verdict ??= sendWithCheck([]);
      await verdict;
    },
  };
}
