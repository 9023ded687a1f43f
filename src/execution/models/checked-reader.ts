// The readers trust the types of a provider's events, since a schema for each event would cost more
// than the rest of a turn. What comes out of them is checked here.

import { z } from "zod";
import type { Usage } from "../../conversations/records.ts";
import type { ModelRequest, ModelTarget } from "./model.ts";
import { type Protocol, type Reader, StreamError, type StreamedReply } from "./protocol.ts";

/** Text and reasoning together, which a turn holds in memory. It is about a million tokens. */
const maxReplyLength = 4_000_000;

/** Far above any model's window, and low enough that sums of calls stay exact. */
const maxTokensPerCall = 1e9;

/** A missing id is made up later, and the model is told of a missing name. */
const Text = z
  .string()
  .nullish()
  .transform((text) => text ?? "");

const Calls = z.array(z.object({ id: Text, name: Text, arguments: Text }));

/** Its `read` throws at a delta that is no text, and its `reply` gives nothing that is unsound. */
export function createCheckedReader(
  protocol: Protocol<unknown>,
  request: ModelRequest,
  target: ModelTarget,
): Reader<unknown> {
  let length = 0;

  const onDelta: ModelRequest["onDelta"] = (type, text) => {
    if (typeof text !== "string") throw new TypeError("A delta is not text.");

    length += text.length;
    if (length > maxReplyLength) {
      throw new StreamError(`The reply is longer than ${maxReplyLength} characters.`);
    }

    request.onDelta(type, text);
  };

  const reader = protocol.createReader({ ...request, onDelta }, target);

  return {
    read: reader.read,

    reply(): StreamedReply | undefined {
      try {
        const reply = reader.reply();
        const usage = reply?.usage && isCredible(reply.usage) ? reply.usage : undefined;

        return reply && { ...reply, usage, calls: Calls.parse(reply.calls) };
      } catch {
        return undefined;
      }
    },
  };
}

/**
 * Some servers report zeros when they have not counted, which would make the call free. And a
 * user's own server could report less than nothing, which would refill their budget.
 */
function isCredible(usage: Usage): boolean {
  const isCount = (count: number): boolean =>
    Number.isInteger(count) && count >= 0 && count <= maxTokensPerCall;

  return Object.values(usage).every(isCount) && usage.input + usage.output > 0;
}
