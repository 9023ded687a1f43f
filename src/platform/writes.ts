import type { BatchItem, BatchResponse } from "drizzle-orm/batch";
import type { Database } from "./database.ts";
import type { AgwException } from "./errors.ts";
import { violates } from "./sql/drivers.ts";

const constraints = ["UNIQUE", "NOT NULL", "FOREIGN KEY"] as const;

export type Refusals = Partial<Record<(typeof constraints)[number], () => AgwException>>;

/** For the `catch` of a write: says what each constraint means to the caller when it fails. */
export function explain(refusals: Refusals): (error: unknown) => never {
  return (error) => {
    const broken = constraints.find((constraint) => violates(error, constraint));

    throw (broken && refusals[broken]?.()) ?? error;
  };
}

type Statement = BatchItem<"sqlite">;

/** Runs the writes and then the reads in one transaction, and gives the results of the reads. */
export async function writeThenRead<const Reads extends readonly [Statement, ...Statement[]]>(
  database: Database,
  writes: Statement[],
  reads: Reads,
): Promise<BatchResponse<Reads>> {
  const results = await database.batch([...writes, ...reads] as unknown as Reads);

  return results.slice(writes.length) as BatchResponse<Reads>;
}
