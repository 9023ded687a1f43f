// A turn's records are stored in pages: rows that each hold a JSON array. An append rewrites the
// last page, so it costs one written row however many records it adds.

import {
  type BlobRef,
  type Delta,
  isDelta,
  isEvent,
  type StoredRecord,
  type TurnEvent,
} from "../../conversations/records.ts";
import { maxRowLength, readBlob, writeBlob } from "./blobs.ts";
import type { Sql } from "./sql.ts";

/** A page is closed at this many characters, which bounds what each append rewrites. */
const fullPageLength = 8000;

/** Pages read at a time. */
const pagesPerRead = 64;

/** Consecutive deltas of one message are stored as one text. `cuts` is where each later one begins. */
type Entry = Exclude<StoredRecord, Delta> | (Delta & { cuts?: number[] });

interface Page {
  id: number;
  turn: number;
  /** The number of the last event on this page or before it. */
  lastSequence: number;
  entries: Entry[];
}

export interface LogAddress {
  number: number;
  firstPage: number;
  lastPage?: number;
}

/** The records of one turn. Only one log of a conversation may be appended to at a time. */
export class TurnLog {
  readonly #sql: Sql;
  readonly #firstPage: number;
  /** An engine reads its records many times in each step, so what cannot change is parsed once. */
  #closed: Page[] = [];
  #tail: Page;
  #isTailFull = false;

  constructor(sql: Sql, { number, firstPage, lastPage = Number.MAX_SAFE_INTEGER }: LogAddress) {
    const [tail] = selectPages(
      sql,
      "id between ? and ? order by id desc limit 1",
      firstPage,
      lastPage,
    );

    this.#sql = sql;
    this.#firstPage = firstPage;
    this.#tail = tail ?? { id: firstPage, turn: number, lastSequence: 0, entries: [] };
    this.#isTailFull = JSON.stringify(this.#tail.entries).length >= fullPageLength;
  }

  get lastSequence(): number {
    return this.#tail.lastSequence;
  }

  get lastPage(): number {
    return this.#tail.id;
  }

  append(records: readonly StoredRecord[]): void {
    if (records.length === 0) return;

    const { id, turn, lastSequence, entries } = this.#tail;
    const page: Page = {
      id: this.#isTailFull ? id + 1 : id,
      turn,
      lastSequence: lastSequence + records.filter(isEvent).length,
      entries: records.reduce(withRecord, this.#isTailFull ? [] : [...entries]),
    };

    const json = JSON.stringify(page.entries);
    this.#sql.run(
      `insert into pages values (?, ?, ?, ?)
       on conflict do update set last_sequence = excluded.last_sequence, records = excluded.records`,
      page.id,
      page.turn,
      page.lastSequence,
      json.length > maxRowLength ? JSON.stringify(writeBlob(this.#sql, json)) : json,
    );

    this.#tail = page;
    this.#isTailFull = json.length >= fullPageLength;
  }

  /** All records so far. Consecutive deltas of a message may have been joined. */
  records(): StoredRecord[] {
    const tail = this.#tail;
    const firstUnread = this.#firstPage + this.#closed.length;

    if (firstUnread < tail.id) {
      const pages = selectPages(this.#sql, "id >= ? and id < ? order by id", firstUnread, tail.id);
      this.#closed = [...this.#closed, ...pages];
    }

    return [...this.#closed, tail].flatMap((page) => page.entries);
  }

  /** Some of the events that come next after the cursor, at least one if there is any. */
  eventsAfter(cursor: number): TurnEvent<BlobRef>[] {
    const tail = this.#tail;
    if (cursor >= tail.lastSequence) return [];

    const events = eventsOn(tail, cursor);
    if (events.length === tail.lastSequence - cursor) return events;

    const clause = "id between ? and ? and last_sequence > ? order by id limit 8";
    const pages = selectPages(this.#sql, clause, this.#firstPage, tail.id, cursor);

    return [...pages].flatMap((page) => eventsOn(page, cursor));
  }
}

/** The turns before that one, newest first, read only as far as the caller goes. */
export function* turnsBefore(
  sql: Sql,
  { firstPage }: LogAddress,
): Generator<{ number: number; records: StoredRecord[] }> {
  let turn: { number: number; records: StoredRecord[] } | undefined;

  for (let end = firstPage; end > 1; end -= pagesPerRead) {
    const clause = "id >= ? and id < ? order by id desc";

    for (const page of selectPages(sql, clause, end - pagesPerRead, end)) {
      if (turn?.number === page.turn) {
        turn.records.unshift(...page.entries);
      } else {
        if (turn) yield turn;
        turn = { number: page.turn, records: page.entries };
      }
    }
  }

  if (turn) yield turn;
}

/** A page may stand for many MiB in blobs, so each is loaded only when it is reached. */
function* selectPages(sql: Sql, clause: string, ...parameters: number[]): Generator<Page> {
  const rows = sql.run<{ id: number; turn: number; last_sequence: number; records: string }>(
    `select * from pages where ${clause}`,
    ...parameters,
  );

  for (const { id, turn, last_sequence, records } of rows) {
    const stored: Entry[] | BlobRef = JSON.parse(records);
    const entries = Array.isArray(stored) ? stored : JSON.parse(readBlob(sql, stored));

    yield { id, turn, lastSequence: last_sequence, entries };
  }
}

function withRecord(entries: Entry[], record: StoredRecord): Entry[] {
  const last = entries.at(-1);

  if (isDelta(record) && last?.type === record.type && last.messageId === record.messageId) {
    const cuts = [...(last.cuts ?? []), last.text.length];
    entries[entries.length - 1] = { ...last, text: last.text + record.text, cuts };
  } else {
    entries.push(record);
  }

  return entries;
}

/** The page's events above the cursor. It reads from the end, where a live follower is. */
function eventsOn(page: Page, cursor: number): TurnEvent<BlobRef>[] {
  const wanted = page.lastSequence - cursor;
  const events: TurnEvent<BlobRef>[] = [];

  for (const entry of page.entries.toReversed()) {
    if (events.length === wanted) break;

    if (entry.type === "text" || entry.type === "reasoning") {
      const { type, messageId, text, cuts = [] } = entry;

      for (let index = cuts.length; index >= 0 && events.length < wanted; index--) {
        events.push({ type, messageId, text: text.slice(cuts[index - 1], cuts[index]) });
      }
    } else if (isEvent(entry)) {
      events.push(entry);
    }
  }

  return events.reverse();
}
