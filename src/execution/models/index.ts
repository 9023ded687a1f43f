import { findException } from "../../platform/errors.ts";
import type { Fetch } from "../../platform/outbound.ts";
import { withRoom } from "../../platform/room.ts";
import { headersOf, urlOf } from "../../providers/requests.ts";
import type { ProviderType } from "../../providers/tables.ts";
import { anthropic } from "./anthropic.ts";
import { chatCompletions } from "./chat-completions.ts";
import { createCheckedReader } from "./checked-reader.ts";
import { errorBodyOf, requestIdOf, toErrorBody, toModelError } from "./failures.ts";
import { type Model, ModelError, type ModelFailure, type ModelTarget } from "./model.ts";
import { ollama } from "./ollama.ts";
import { type Protocol, StreamError } from "./protocol.ts";
import { responses } from "./responses.ts";
import { droppingStaleReplays } from "./stale-replays.ts";
import { readEvents, watchForStall } from "./stream.ts";

/** Reasoning models can be silent for minutes before their first token. */
const defaultStallMs = 5 * 60_000;

const protocols: Record<ProviderType, Protocol<unknown>> = {
  OpenAIChatCompletions: chatCompletions,
  OpenAIResponses: responses,
  Anthropic: anthropic,
  OllamaNative: ollama,
};

export function createModel(target: ModelTarget, fetch: Fetch, stallMs = defaultStallMs): Model {
  const { provider } = target;
  const protocol = protocols[provider.providerType];

  return droppingStaleReplays(async (request) => {
    request.signal.throwIfAborted();

    const reader = createCheckedReader(protocol, request, target);
    const stall = watchForStall(stallMs, request.signal);
    let isSent = false;
    let response: Response | undefined;

    const failure = (problem: string, reason: ModelFailure["reason"] = "transient"): ModelError =>
      new ModelError(`The provider ${provider.name} ${problem}.`, {
        reason,
        status: response?.status,
        requestId: response && requestIdOf(response.headers),
      });

    try {
      // The body is in memory until the provider begins to answer, and no longer.
      response = await withRoom(async (claim) => {
        await claim(request.fileLength ?? 0, { signal: request.signal });
        const body = JSON.stringify(protocol.toBody(target, request), wellFormed);
        isSent = true;

        return fetch(urlOf(provider, protocol.path), {
          method: "POST",
          headers: headersOf(provider),
          body,
          signal: stall.signal,
        });
      });

      if (!response.ok) {
        throw toModelError(provider, request, response, await errorBodyOf(response));
      }
      if (!response.body || response.headers.get("content-type")?.includes("html")) {
        throw failure("answered, but not as a model. Check its endpoint", "refused");
      }

      const stray = await readEvents(response.body, protocol.framing, reader.read, stall.postpone);

      // Some send a plain JSON error, in place of the stream or in the middle of it.
      if (!reader.reply() && stray.includes('"error')) throw new StreamError(toErrorBody(stray));
    } catch (error) {
      request.signal.throwIfAborted();

      // What went wrong before the request was sent is not the provider's failure.
      if (!isSent || error instanceof ModelError || findException(error)) throw error;
      if (response && error instanceof StreamError) {
        throw toModelError(provider, request, response, error.body);
      }

      // A connection that breaks or hangs after the reply's last event has lost nothing.
      if (!reader.reply()) {
        if (stall.signal.aborted) throw failure(`sent nothing for ${stallMs / 1000} s`);

        throw failure(
          response ? "sent a stream that broke or could not be read" : "could not be reached",
        );
      }
    } finally {
      stall.end();
    }

    const reply = reader.reply();
    if (!response || !reply) throw failure("ended its stream before the reply was over");

    return { ...reply, status: response.status, requestId: requestIdOf(response.headers) };
  });
}

/** Providers refuse half of a surrogate pair, which would fail each later turn that has it too. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}
