// An isolate has 128 MB, and one input or result may have 16 MiB.

import { expect, test, vi } from "vitest";
import { follow } from "../../src/execution/follow.ts";
import { storeFiles } from "../../src/execution/storage/blobs.ts";
import { migrateFrom } from "../../src/execution/storage/sql.ts";
import { TurnLog, turnsBefore } from "../../src/execution/storage/turn-log.ts";
import { createSql } from "../support/sql.ts";

function emptyStorage() {
  const sql = { ...createSql(), durable: async () => {} };
  migrateFrom(sql, 0);

  return sql;
}

test("a follower is sent the files of one input at a time", async () => {
  const sql = emptyStorage();
  const log = new TurnLog(sql, { number: 1, firstPage: 1 });
  const input = { parts: [{ type: "file", data: "AAAA" }] };
  log.append(
    [..."abc"].map((messageId) => ({ type: "steer", messageId, ...storeFiles(sql, input) })),
  );

  const updates = [];
  for await (const { events } of follow(sql, { log, status: () => "completed" }, 0)) {
    updates.push(events.map(({ messageId }) => messageId));
  }

  expect(updates).toEqual([["a"], ["b"], ["c"]]);
});

test("the turn before is read without the large records of all older ones", () => {
  const sql = emptyStorage();
  const large = { type: "call-result", content: "x".repeat(700_000) };

  for (let number = 1; number <= 10; number++) {
    new TurnLog(sql, { number, firstPage: number }).append([large]);
  }

  const run = vi.spyOn(sql, "run");
  const [previous] = turnsBefore(sql, { firstPage: 11 });

  expect(previous).toEqual({ number: 10, records: [large] });
  expect(run.mock.calls.filter(([query]) => query.includes("from blobs"))).toHaveLength(2);
});
