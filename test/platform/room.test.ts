import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { MiB } from "../../src/platform/bytes.ts";
import { readJson } from "../../src/platform/request-body.ts";
import { claimLifeMs, withRoom } from "../../src/platform/room.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const ends = [];
afterEach(async () => {
  for (const end of ends.splice(0)) end();
  await vi.runAllTimersAsync();
});

/** Work that holds its room until `end`. */
function message(mebibytes, options?) {
  const state = { status: "waits", end: undefined };
  const ended = new Promise((resolve) => {
    state.end = resolve;
    ends.push(resolve);
  });

  withRoom(async (claim) => {
    await claim(mebibytes * MiB, options);
    state.status = "runs";
    await ended;
    state.status = "done";
  }).catch((error) => {
    state.status = error.kind ?? error.name;
  });

  return state;
}

async function statusesOf(messages, afterMs = 100) {
  await vi.advanceTimersByTimeAsync(afterMs);

  return messages.map(({ status }) => status).join(" ");
}

test("large messages take turns in the order of their arrival, and a small one never waits", async () => {
  const messages = [16, 8, 16, 2, 1].map((size) => message(size));
  expect(await statusesOf(messages)).toBe("runs runs waits waits runs");

  messages[0].end();
  expect(await statusesOf(messages)).toBe("done runs runs waits runs");
});

test("work that never ends gives up its room, and those who wait keep their places", async () => {
  const messages = [16, 16, 16].map((size) => message(size));

  expect(await statusesOf(messages, claimLifeMs - 100)).toBe("runs waits waits");
  expect(await statusesOf(messages, 200)).toBe("runs runs waits");
});

test("one that is stopped while it waits leaves the line", async () => {
  const stop = new AbortController();
  const messages = [message(16), message(16, { signal: stop.signal }), message(8)];
  stop.abort();

  expect(await statusesOf(messages)).toBe("runs AbortError runs");
});

test("of messages that are in memory already, no more than 32 MiB are kept", async () => {
  const arrived = [16, 16, 2, 1].map((size) => message(size, { hasArrived: true }));

  expect(await statusesOf([...arrived, message(16)])).toBe("runs waits ServerBusy runs waits");
});

test("a body of unknown length waits only if it turns out to be large", async () => {
  const holder = message(16);
  const read = [];

  for (const length of [10, 2 * MiB]) {
    const body = new Blob([JSON.stringify("x".repeat(length))]).stream();
    const request = new Request("https://example.com", { method: "POST", body, duplex: "half" });

    void readJson(request, 16 * MiB).then((text) => read.push(text.length));
  }

  await vi.waitFor(() => expect(read).toEqual([10]));
  await vi.advanceTimersByTimeAsync(1000);
  expect(read).toEqual([10]);

  holder.end();
  await vi.waitFor(() => expect(read).toEqual([10, 2 * MiB]));
});
