// Chat completions and their errors, as OpenAI's clients read them.

import type { Update } from "../conversations/object.ts";
import { errorCodes, httpStatusOfCode } from "../platform/errors.ts";
import { eventStreamResponse, serverEvent } from "../platform/event-stream.ts";
import { type Log, toPublicError } from "../platform/log.ts";
import { type Delta, type Failure, type Reply, toCompletionUsage } from "./reply.ts";

interface Completion {
  log: Log;
  identity: { id: string; created: number; model: string };
  reply: Reply;
  updates: AsyncGenerator<Update>;
  /** The same request again would run a new turn, and this one shows every tool that it calls. */
  mayRepeat: boolean;
}

export async function respondWhole(completion: Completion): Promise<Response> {
  const { identity, reply } = completion;
  let content = "";
  let reasoning = "";

  while (!reply.isOver) {
    const delta = await nextDelta(completion);

    content += delta.content ?? "";
    reasoning += delta.reasoning_content ?? "";
  }
  if (reply.failure) return turnFailure(completion, reply.failure);

  const message = {
    role: "assistant",
    content,
    refusal: null,
    reasoning_content: reasoning || undefined,
  };

  return Response.json({
    ...identity,
    object: "chat.completion",
    choices: [{ index: 0, message, logprobs: null, finish_reason: reply.finishReason }],
    usage: toCompletionUsage(reply.usage),
  });
}

export async function respondInChunks(
  completion: Completion,
  hasUsage: boolean,
): Promise<Response> {
  const { identity, reply } = completion;

  // Until the model has answered, a failure can still have its own HTTP status.
  let first: Delta = {};
  while (isEmpty(first) && !reply.isOver && !reply.hasCalledTools) {
    first = await nextDelta(completion);
  }
  if (reply.failure && isEmpty(first)) return turnFailure(completion, reply.failure);

  const chunk = (fields: object): string =>
    serverEvent({ ...identity, object: "chat.completion.chunk", ...fields });
  const choice = (delta: object, finishReason: string | null = null): string =>
    chunk({ choices: [{ index: 0, delta, finish_reason: finishReason }] });

  async function* chunks(): AsyncGenerator<string> {
    yield choice({ role: "assistant", content: "", ...first });

    while (!reply.isOver) {
      const delta = await nextDelta(completion);
      if (!isEmpty(delta)) yield choice(delta);
    }

    if (reply.failure) {
      yield serverEvent(errorBody(reply.failure));
    } else {
      const usage = hasUsage ? chunk({ choices: [], usage: toCompletionUsage(reply.usage) }) : "";

      yield `${choice({}, reply.finishReason)}${usage}data: [DONE]\n\n`;
    }
  }

  return eventStreamResponse(chunks());
}

/** Never throws: whatever goes wrong ends the reply with a failure. */
async function nextDelta({ reply, updates, log }: Completion): Promise<Delta> {
  try {
    const { done, value } = await updates.next();

    return reply.add(done ? { events: [], end: "interrupted" } : value);
  } catch (error) {
    reply.giveUp(toPublicError(error, log));

    return {};
  }
}

function isEmpty(delta: Delta): boolean {
  return !delta.content && !delta.reasoning_content;
}

/** Clients repeat a failed request by themselves, which must never repeat a tool's effect. */
function turnFailure({ reply, mayRepeat }: Completion, failure: Failure): Response {
  return errorResponse(failure, mayRepeat && reply.isHarmlessToRepeat);
}

/** After an unexpected failure, such as a crash, the turn may have begun and be going on. */
const finalCodes: number[] = [errorCodes.BudgetExceeded, errorCodes.InternalError];

export function errorResponse(failure: Failure, mayRepeat = true): Response {
  const isFutile = !mayRepeat || finalCodes.includes(failure.code);

  return Response.json(errorBody(failure), {
    status: httpStatusOfCode(failure.code),
    headers: isFutile ? { "x-should-retry": "false" } : {},
  });
}

function errorBody(failure: Failure): object {
  const type = httpStatusOfCode(failure.code) >= 500 ? "server_error" : "invalid_request_error";

  return { error: { message: failure.message, type, param: null, code: String(failure.code) } };
}
