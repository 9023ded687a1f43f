import type { Database } from "../platform/database.ts";
import { type Env, objectNamed } from "../platform/env.ts";
import { now } from "../platform/time.ts";
import { isSelected, type Selection } from "./lookup.ts";
import { conversations } from "./tables.ts";

export const roundIntervalMs = 60 * 60 * 1000;

/** A row that says "running" for this long may be one whose turn was never stored. */
export const suspectAfterMs = 60_000;

export interface JanitorObject {
  wake(withinMs: number): Promise<void>;
}

/** Makes conversations missing at once. Call `wakeJanitor` afterwards, to have them erased. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function markForErasure(database: Database, ownerId: string, selection: Selection) {
  return database
    .update(conversations)
    .set({ deleteTime: now() })
    .where(isSelected(ownerId, selection));
}

/** Has the janitor erase what is marked or expired, within that time and then every hour. */
export function wakeJanitor(env: Env, withinMs = 0): Promise<void> {
  return objectNamed<JanitorObject>(env.JANITOR, "janitor").wake(withinMs);
}

let isKnownToBeGoing = false;

/** Once woken it never stops, so one call from each isolate is enough. */
export async function keepJanitorGoing(env: Env): Promise<void> {
  if (!isKnownToBeGoing) await wakeJanitor(env, roundIntervalMs);

  isKnownToBeGoing = true;
}
