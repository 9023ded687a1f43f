import {
  type BilledModel,
  ofType,
  type StoredRecord,
  type Usage,
} from "../conversations/records.ts";
import { noUsage } from "../conversations/usage.ts";
import type { ModelCall } from "./contracts.ts";

// A turn's calls share one row of at most 2 MB, whatever a provider sends.
const maxToolNames = 12;
const maxNameLength = 64;

/** The calls to a model that have ended, oldest first. */
export function callsOf(records: readonly StoredRecord[]): ModelCall[] {
  const replies = new Map(ofType(records, "reply").map((reply) => [reply.messageId, reply]));
  const usages = new Map(ofType(records, "usage").map((one) => [one.messageId, one.usage]));
  const toolCalls = Map.groupBy(ofType(records, "call"), ({ messageId }) => messageId);

  return ofType(records, "request").flatMap(({ messageId: id, purpose, time, model }) => {
    const reply = replies.get(id);
    if (!reply) return [];

    const { stopReason, timing } = reply;
    const usage = usages.get(id) ?? noUsage;
    const tools = new Set(toolCalls.get(id)?.map(({ name }) => shortened(name)));

    return {
      id,
      purpose,
      startTime: time,
      model: model.name,
      providerId: model.providerId,
      inputTokens: usage.input,
      outputTokens: usage.output,
      cacheReadTokens: usage.cacheRead,
      cacheWriteTokens: usage.cacheWrite,
      reasoningTokens: usage.reasoning,
      cost: costOf(usage, model),
      stopReason: stopReason ?? null,
      firstTokenMs: timing?.firstTokenMs ?? null,
      durationMs: timing?.durationMs ?? null,
      retries: timing?.retries ?? 0,
      providerStatus: timing?.providerStatus ?? null,
      providerRequestId: timing?.providerRequestId ? shortened(timing.providerRequestId) : null,
      tools: [...tools].slice(0, maxToolNames),
    };
  });
}

function shortened(name: string): string {
  return name.slice(0, maxNameLength).toWellFormed();
}

/** A link's prices start at 0, so a cache price of 0 means "not set", and the input price holds. */
function costOf({ input, output, cacheRead, cacheWrite }: Usage, { prices }: BilledModel): number {
  const perMillion =
    Math.max(input - cacheRead - cacheWrite, 0) * prices.input +
    cacheRead * (prices.cacheRead || prices.input) +
    cacheWrite * (prices.cacheWrite || prices.input) +
    output * prices.output;

  return perMillion / 1_000_000;
}

export function isPriced({ prices }: BilledModel): boolean {
  return prices.input > 0 || prices.output > 0;
}
