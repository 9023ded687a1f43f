import { randomUUID } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Job } from "../../src/cli/runner/job.ts";

const key = "sk-sk-0123456789abcdefs";
const messageId = randomUUID();
const stopped = { type: "stopped", stopReason: "end_turn" };

/** What the gateway is sent by a job whose follower takes each event as soon as it is there. */
function sentFor(events) {
  const sent = [];
  const job = new Job("job", (batch) => sent.push(...batch.events), [key]);

  for (const event of events) {
    job.push(event);
    job.follow({ followId: "1", after: sent.length, replies: [] });
  }
  job.end();

  return sent;
}

test("a key is masked wherever deltas split it, and no other character is lost", () => {
  const texts = fc.array(fc.constantFrom(key, "sk-", "s", " ", key.slice(0, -1), "😀"));
  const sizes = fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1 });
  const types = fc.constantFrom("text", "reasoning");

  const property = fc.property(texts, sizes, types, (pieces, sizes, type) => {
    const whole = pieces.join("");
    const rest = [...whole];
    const deltas = [];

    while (rest.length > 0) {
      const text = rest.splice(0, sizes[deltas.length % sizes.length]).join("");
      deltas.push({ type, messageId, text });
    }

    const shown = sentFor([...deltas, stopped]).map(({ text = "" }) => text);
    expect(shown.join("")).toBe(whole.replaceAll(key, "[secret]"));
  });

  fc.assert(property, { seed: 9, numRuns: 300 });
});

test("only what could begin the key waits, and it keeps its place and its message", () => {
  const thought = (text) => ({ type: "reasoning", messageId, text });
  const said = (text) => ({ type: "text", messageId, text });

  expect(sentFor([thought("It works")])).toEqual([thought("It work")]);
  expect(sentFor([thought("s"), said("Done.")])).toEqual([thought("s"), said("Done.")]);
});
