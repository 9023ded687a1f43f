import fc from "fast-check";
import { expect, test } from "vitest";
import { isEvent } from "../../src/conversations/records.ts";
import { maxRowLength, readBlob, writeBlob } from "../../src/execution/storage/blobs.ts";
import { migrateFrom } from "../../src/execution/storage/sql.ts";
import { TurnLog, turnsBefore } from "../../src/execution/storage/turn-log.ts";
import { createSql } from "../support/sql.ts";

function newSql() {
  const sql = createSql();
  migrateFrom(sql, 0);

  return sql;
}

const text = fc
  .tuple(fc.string({ unit: "binary", minLength: 1, maxLength: 3 }), fc.constantFrom(1, 1, 1500))
  .map(([unit, times]) => unit.repeat(times));

const record = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      type: fc.constantFrom("text", "reasoning"),
      messageId: fc.constantFrom("a", "b"),
      text,
    }),
  },
  fc.record({ type: fc.constant("warning"), messageId: fc.constant("w"), text }),
  fc.record({ type: fc.constant("call-started"), callId: fc.constant("c") }),
);

const appends = fc.array(fc.array(record, { minLength: 1, maxLength: 3 }), {
  minLength: 1,
  maxLength: 30,
  size: "max",
});

function readFrom(log, cursor) {
  const events = [];

  for (
    let page = log.eventsAfter(cursor);
    page.length > 0;
    page = log.eventsAfter(cursor + events.length)
  ) {
    events.push(...page);
  }

  return events;
}

test("from any cursor, reopened or not, a log gives exactly the events that were appended after it", () => {
  fc.assert(
    fc.property(appends, fc.nat(), fc.nat(), (batches, reopenAt, at) => {
      const sql = newSql();
      const address = { number: 1, firstPage: 1 };
      let log = new TurnLog(sql, address);

      for (const [index, batch] of batches.entries()) {
        if (index === reopenAt % batches.length) log = new TurnLog(sql, address);
        log.append(batch);
      }

      const events = batches.flat().filter(isEvent);
      const cursor = at % (events.length + 2);

      expect(log.lastSequence).toBe(events.length);
      expect(readFrom(log, cursor)).toEqual(events.slice(cursor));
      expect(readFrom(new TurnLog(sql, address), cursor)).toEqual(events.slice(cursor));
      expect(sql.rowsWritten).toBe(batches.length);
    }),
    { seed: 11, numRuns: 100 },
  );
});

test("earlier turns come back whole and newest first, across any number of pages", () => {
  fc.assert(
    fc.property(fc.array(appends, { maxLength: 25, size: "max" }), (turns) => {
      const sql = newSql();
      let firstPage = 1;

      const written = turns.map((batches, index) => {
        const log = new TurnLog(sql, { number: index + 1, firstPage });
        for (const batch of batches) log.append(batch);
        firstPage = log.lastPage + 1;

        return { number: index + 1, records: log.records() };
      });

      expect([...turnsBefore(sql, { firstPage })]).toEqual(written.reverse());
    }),
    { seed: 12, numRuns: 8 },
  );
});

test.each([
  ["nothing", ""],
  ["exactly one row", "語".repeat(maxRowLength)],
  ["a pair across the end of a row", `${"語".repeat(maxRowLength - 1)}🌍 and more`],
])("a blob of %s is read back whole, beside its neighbours", (_, content) => {
  const sql = newSql();
  const refs = ["before", content, "after"].map((one) => writeBlob(sql, one));

  expect(refs.map((ref) => readBlob(sql, ref)).join("|") === `before|${content}|after`).toBe(true);
});

test("a record that is larger than a row is stored in pieces", () => {
  const sql = newSql();
  const large = { type: "result", messageId: "m", text: "語".repeat(1_000_000) };

  new TurnLog(sql, { number: 1, firstPage: 1 }).append([large]);

  expect(new TurnLog(sql, { number: 1, firstPage: 1 }).records()[0].text === large.text).toBe(true);
});
