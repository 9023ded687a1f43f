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
import { storeLongResult } from "./bulk.ts";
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
  /** The characters of its entries, as JSON. */
  length: number;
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

  constructor(sql: Sql, { number, firstPage, lastPage = Number.MAX_SAFE_INTEGER }: LogAddress) {
    const [tail] = selectPages(
      sql,
      "id between ? and ? order by id desc limit 1",
      firstPage,
      lastPage,
    );

    this.#sql = sql;
    this.#firstPage = firstPage;
    this.#tail = tail ?? { id: firstPage, turn: number, lastSequence: 0, entries: [], length: 0 };
  }

  get lastSequence(): number {
    return this.#tail.lastSequence;
  }

  get lastPage(): number {
    return this.#tail.id;
  }

  append(records: readonly StoredRecord[]): void {
    if (records.length === 0) return;

    const tail = this.#tail;
    const isTailFull = tail.length >= fullPageLength;
    const entries = records
      .map((record) => storeLongResult(this.#sql, record))
      .reduce(withRecord, isTailFull ? [] : [...tail.entries]);

    const json = JSON.stringify(entries);
    const page: Page = {
      id: isTailFull ? tail.id + 1 : tail.id,
      turn: tail.turn,
      lastSequence: tail.lastSequence + records.filter(isEvent).length,
      entries,
      length: json.length,
    };

    this.#sql.run(
      `insert into pages values (?, ?, ?, ?)
       on conflict do update set last_sequence = excluded.last_sequence, records = excluded.records`,
      page.id,
      page.turn,
      page.lastSequence,
      json.length > maxRowLength ? JSON.stringify(writeBlob(this.#sql, json)) : json,
    );
    this.#tail = page;
  }

  /** All records so far. Consecutive deltas of a message may have been joined. */
  records(): StoredRecord[] {
    return this.#pages().flatMap((page) => page.entries);
  }

  /** The characters that `records` holds in memory. */
  length(): number {
    return this.#pages().reduce((sum, page) => sum + page.length, 0);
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

  #pages(): Page[] {
    const tail = this.#tail;
    const firstUnread = this.#firstPage + this.#closed.length;

    if (firstUnread < tail.id) {
      const pages = selectPages(this.#sql, "id >= ? and id < ? order by id", firstUnread, tail.id);
      this.#closed = [...this.#closed, ...pages];
    }

    return [...this.#closed, tail];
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
    const json = records.startsWith("[") ? records : readBlob(sql, JSON.parse(records));

    yield { id, turn, lastSequence: last_sequence, entries: JSON.parse(json), length: json.length };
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
