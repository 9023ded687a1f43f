// An isolate has 128 MB, and one input or result may have 16 MiB.

import { expect, test, vi } from "vitest";
import { toMessages } from "../../src/execution/engines/agent-loop/messages.ts";
import { readTranscript } from "../../src/execution/engines/agent-loop/transcript.ts";
import { follow } from "../../src/execution/follow.ts";
import { maxTurnLength } from "../../src/execution/open-turn.ts";
import { maxExcerptLength, storeFiles } from "../../src/execution/storage/bulk.ts";
import { migrateFrom } from "../../src/execution/storage/sql.ts";
import { TurnLog, turnsBefore } from "../../src/execution/storage/turn-log.ts";
import { MiB } from "../../src/platform/bytes.ts";
import { fromJsonLines } from "../../src/platform/json-lines.ts";
import { createSql } from "../support/sql.ts";
import { simulate } from "./simulation.ts";

function emptyStorage() {
  const sql = { ...createSql(), durable: async () => {} };
  migrateFrom(sql, 0);

  return sql;
}

/** Runs one turn of that engine, and gives its conversation and all that a follower was sent. */
async function runTurn(engine, parts = []) {
  const world = simulate((turn) => engine(turn).then(() => "completed"));
  const input = { messageId: "input", parts };
  const { result } = await world.call("start", { turnId: "turn", caller: {}, input });

  const events = [];
  for await (const update of fromJsonLines(result.updates)) events.push(...update.events);

  const history = async (query) => (await world.call("messages", { limit: 10, ...query })).result;

  return { world, events, history };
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
  const large = { type: "result", text: "x".repeat(700_000) };

  for (let number = 1; number <= 10; number++) {
    new TurnLog(sql, { number, firstPage: number }).append([large]);
  }

  const run = vi.spyOn(sql, "run");
  const [previous] = turnsBefore(sql, { firstPage: 11 });

  expect(previous).toEqual({ number: 10, records: [large] });
  expect(run.mock.calls.filter(([query]) => query.includes("from blobs"))).toHaveLength(2);
});

test.each([maxExcerptLength + 1, 3_000_000])(
  "a result of %i characters is whole in the stream and the history, and an excerpt in the turn",
  async (length) => {
    const content = `start\0\ud83d${"x".repeat(length - 10)}end`;
    const model = { replayKey: "", maxContextWindowTokens: 50_000, maxOutputTokens: 1000 };
    const seen = {};

    const { events, history } = await runTurn(async (turn) => {
      await turn.commit(
        { type: "call", messageId: "reply", callId: "call", name: "tool", arguments: "{}" },
        { type: "call-result", messageId: "result", callId: "call", content, isError: false },
      );
      seen.held = JSON.stringify(turn.records()).length;
      seen.sent = toMessages(turn, model, readTranscript(turn), new Set()).at(-1).content;
    });
    const { messages } = await history({ direction: "newer" });
    const result = { type: "call-result", messageId: "result", callId: "call", isError: false };

    expect(events.find(({ type }) => type === "call-result")).toEqual({ ...result, content });
    expect(messages.at(-1).records).toEqual([{ ...result, content }]);
    expect(seen.held).toBeLessThan(maxExcerptLength + 1000);
    expect(seen.sent.replace(/x+/g, "x")).toMatch(
      new RegExp(`^start..x\\n\\[\\d+ of ${length} characters are left out here.]\\nxend$`),
    );
  },
);

test.each([
  [0, "completed"],
  [1, "failed"],
])(
  "a turn with %i characters more than its limit has %s, and loses nothing",
  async (over, status) => {
    let text: string;

    const { events } = await runTurn(async (turn) => {
      const record = { type: "warning", messageId: "long", text: "" };
      text = "x".repeat(maxTurnLength + over - JSON.stringify([...turn.records(), record]).length);

      await turn.commit({ ...record, text });
    });

    expect(events.at(-1).status).toBe(status);
    expect(events.find(({ type }) => type === "warning").text).toHaveLength(text.length);
  },
);

test("two inputs of 16 MiB in one turn are never on one page of history", async () => {
  const parts = [{ type: "file", data: "A".repeat(16 * MiB) }];
  const { world, history } = await runTurn(async (turn) => {
    const [{ parts: stored }] = turn.records();
    await turn.commit({ type: "steer", messageId: "steer", parts: stored });
  }, parts);
  const sizes = ({ messages, turns }) =>
    [messages[0], turns[0].input].map(({ records }) => records[0].parts[0].data.length);

  expect(sizes(await history({ direction: "older" }))).toEqual([16 * MiB, 0]);
  expect(sizes(await history({ direction: "newer" }))).toEqual([16 * MiB, 16 * MiB]);
  world.close();
});

test("an input that fills a page of history does not come anew with each message of its turn", async () => {
  const parts = [{ type: "file", data: "A".repeat(10 * MiB) }];
  const warnings = [..."abc"].map((messageId) => ({ type: "warning", messageId, text: "" }));
  const { world, history } = await runTurn((turn) => turn.commit(...warnings), parts);

  const page = await history({ direction: "older" });
  expect([page.messages.length, page.hasMore]).toEqual([4, false]);

  const lean = await history({ direction: "older", omitsTurnInputs: true });
  expect([lean.messages.length, lean.hasMore]).toEqual([3, true]);
  expect(JSON.stringify(lean).length).toBeLessThan(2000);
  world.close();
});
