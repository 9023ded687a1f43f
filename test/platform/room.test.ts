import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { readAtMost, takingTurns } from "../../src/platform/bodies.ts";
import { MiB } from "../../src/platform/bytes.ts";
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

test("24 MiB run at once, and not a byte more", async () => {
  const [most, rest] = [message(16), message(8)];
  expect(await statusesOf([most, rest])).toBe("runs runs");

  rest.end();
  expect(await statusesOf([message(8 + 1 / MiB)])).toBe("waits");
});

function readAsStream({ body }, maxBytes) {
  let size = 0;

  return new Response(takingTurns(body, maxBytes, (chunk) => (size += chunk.byteLength))).blob();
}

test.each([
  ["of unknown length", readAtMost, {}],
  ["that is compressed", readAtMost, { "content-length": "9", "content-encoding": "gzip" }],
  ["that a library reads", readAsStream, {}],
])("a download %s waits only if it turns out to be over 1 MiB", async (_, read, headers) => {
  const holder = message(16);
  const sizes = [];

  for (const length of [MiB, MiB + 1]) {
    const response = new Response(new Uint8Array(length), { headers });

    void read(response, 16 * MiB).then(({ size }) => sizes.push(size));
  }

  await vi.waitFor(() => expect(sizes).toEqual([MiB]));
  await vi.advanceTimersByTimeAsync(1000);
  expect(sizes).toEqual([MiB]);

  holder.end();
  await vi.waitFor(() => expect(sizes).toEqual([MiB, MiB + 1]));
});
