import type {
  CallTiming,
  ModelReplyNote,
  ModelRequestNote,
  StoredRecord,
  Usage,
} from "../../../conversations/records.ts";
import { addUsage, noUsage } from "../../../conversations/usage.ts";
import { newId } from "../../../platform/ids.ts";
import { now, sleep } from "../../../platform/time.ts";
import { ModelError, type ModelReply, type ModelRequest } from "../../models/model.ts";
import { estimateTokens } from "../../tokens.ts";
import type { RunningTurn } from "../engine.ts";
import type { AgentModel } from "./agent.ts";

const retryDelaysMs = [500, 1000, 2000, 4000];

/** A provider that asks for a longer wait than this is not tried again. */
const maxRetryAfterMs = 60_000;

export interface ModelCall extends Omit<ModelRequest, "signal" | "onDelta"> {
  purpose: ModelRequestNote["purpose"];
  estimatedInput: number;
}

export interface Replied extends ModelReply {
  messageId: string;
  text: string;
  /** They end the call. Commit them together with whatever the reply leads to. */
  closing: StoredRecord[];
}

/** Calls the model, again if it fails before anything was shown. Only a step's reply is shown. */
export async function callModel(
  turn: RunningTurn,
  model: AgentModel,
  { purpose, estimatedInput, ...request }: ModelCall,
): Promise<Replied> {
  await model.beforeCall();
  turn.signal.throwIfAborted();

  const messageId = newId();
  const startedAt = Date.now();
  const timing: CallTiming = { durationMs: 0, retries: 0 };
  const isShown = purpose === "step";
  let streamed = { text: "", reasoning: "" };
  /** Of tries that broke off after the model had begun to answer. The provider bills those too. */
  let wasted = noUsage;

  function estimate(): Usage {
    const output = estimateTokens(streamed.text + streamed.reasoning);

    return { ...noUsage, input: estimatedInput, output };
  }

  function hasStreamed(): boolean {
    return streamed.text !== "" || streamed.reasoning !== "";
  }

  function onDelta(type: "text" | "reasoning", text: string): void {
    timing.firstTokenMs ??= Date.now() - startedAt;
    streamed[type] += text;
    if (isShown) turn.emit({ type, messageId, text });
  }

  function closing(
    { status, requestId, usage, stopReason }: Partial<ModelReply>,
    note: Partial<ModelReplyNote> = {},
  ): StoredRecord[] {
    timing.durationMs = Date.now() - startedAt;
    timing.providerStatus = status;
    timing.providerRequestId = requestId;

    const reply: StoredRecord = { ...note, type: "reply", messageId, timing };
    if (!stopReason && timing.firstTokenMs === undefined) return [reply];

    const last = usage ?? (stopReason || hasStreamed() ? estimate() : noUsage);

    return [{ type: "usage", messageId, usage: addUsage(wasted, last) }, reply];
  }

  async function callUntilAnswered(): Promise<ModelReply> {
    for (; ; timing.retries++) {
      try {
        return await model.call({ ...request, signal: turn.signal, onDelta });
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;

        const hasShown = isShown && timing.firstTokenMs !== undefined;
        const delay = hasShown ? undefined : retryDelay(error, timing.retries);

        if (delay === undefined) {
          await turn.commit(...closing(error.failure));
          throw hasShown ? asFinal(error) : error;
        }

        if (hasStreamed()) wasted = addUsage(wasted, estimate());
        streamed = { text: "", reasoning: "" };
        await sleep(delay, turn.signal);
      }
    }
  }

  // This note goes with the next write, so the request does not wait for one.
  const time = now();
  turn.emit({ type: "request", messageId, time, purpose, model: model.billed, estimatedInput });

  const reply = await callUntilAnswered();
  const { stopReason } = reply;

  if (stopReason === "refusal") {
    // Without its stop reason the reply is not whole, so a crash here cannot complete the turn.
    await turn.commit(...closing(reply));
    throw new ModelError("The model declined to answer, or its provider filtered the reply.", {
      reason: "filtered",
    });
  }

  const replay =
    isShown && reply.replay ? { key: model.replayKey, value: reply.replay } : undefined;

  return {
    ...reply,
    messageId,
    text: streamed.text,
    closing: closing(reply, { stopReason, replay }),
  };
}

/** Once text has been shown, no smaller or plainer request may be tried in its place. */
function asFinal(error: ModelError): ModelError {
  return error.failure.reason === "filtered"
    ? error
    : new ModelError(error.message, { reason: "refused" });
}

/** Asks for one text, with no tools and no history. */
export function askModel(
  turn: RunningTurn,
  model: AgentModel,
  purpose: ModelCall["purpose"],
  { system, text }: { system: string; text: string },
): Promise<Replied> {
  return callModel(turn, model, {
    purpose,
    estimatedInput: estimateTokens(system + text),
    system,
    messages: [{ role: "user", parts: [{ type: "text", text }] }],
    tools: [],
  });
}

function retryDelay({ failure }: ModelError, retries: number): number | undefined {
  const backOff = retryDelaysMs[retries];
  if (failure.reason !== "transient" || backOff === undefined) return undefined;

  // The spread keeps turns that failed together from coming back together.
  const delay = failure.retryAfterMs ?? backOff * (0.75 + Math.random() / 2);

  return delay <= maxRetryAfterMs ? delay : undefined;
}
