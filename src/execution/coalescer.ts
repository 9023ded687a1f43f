import { isDelta, type StoredRecord } from "../conversations/records.ts";

/** The least time between two writes of deltas, with and without anyone following the turn. */
export const watchedIntervalMs = 100;
export const unwatchedIntervalMs = 1000;

export interface Coalescer {
  /** A delta after a quiet spell is written at once, and later ones when their interval is over. */
  add(record: StoredRecord): void;
  waiting(): StoredRecord[];
  /** Writes all that waits, and these records after it. If that fails, what waited still does. */
  flush(records?: readonly StoredRecord[]): void;
}

/** Joins deltas, so that the number of writes follows elapsed time and not the number of tokens. */
export function createCoalescer(
  write: (records: StoredRecord[]) => void,
  isWatched: () => boolean,
): Coalescer {
  let waiting: StoredRecord[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;
  let lastWriteAt = Number.NEGATIVE_INFINITY;

  function flush(records: readonly StoredRecord[] = []): void {
    const all = [...waiting, ...records];

    if (timer !== undefined) clearTimeout(timer);
    timer = undefined;

    if (all.some(isDelta)) lastWriteAt = Date.now();
    if (all.length > 0) write(all);
    waiting = [];
  }

  function flushWhenDue(): void {
    const interval = isWatched() ? watchedIntervalMs : unwatchedIntervalMs;
    const remaining = lastWriteAt + interval - Date.now();

    // An unwatched turn looks again soon, in case a follower arrives.
    if (remaining > 0) timer = setTimeout(flushWhenDue, Math.min(remaining, watchedIntervalMs));
    else flush();
  }

  function add(record: StoredRecord): void {
    const last = waiting.at(-1);

    if (!isDelta(record)) {
      waiting.push(record);
    } else if (last?.type === record.type && last.messageId === record.messageId) {
      last.text += record.text;
    } else {
      waiting.push({ ...record });
      if (timer === undefined) flushWhenDue();
    }
  }

  return { add, flush, waiting: () => [...waiting] };
}
