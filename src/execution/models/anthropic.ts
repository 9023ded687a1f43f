import type {
  Base64ImageSource,
  ContentBlock,
  ContentBlockParam,
  MessageDeltaUsage,
  RawMessageStreamEvent,
  ThinkingConfigParam,
} from "@anthropic-ai/sdk/resources/messages";
import type { Usage } from "../../conversations/records.ts";
import type {
  AssistantMessage,
  FilePart,
  ModelMessage,
  ModelReply,
  ModelRequest,
  ModelTarget,
  TextPart,
  ToolCall,
} from "./model.ts";
import {
  isImage,
  noOutput,
  type Protocol,
  type Reader,
  StreamError,
  type StreamedReply,
  withOptions,
} from "./protocol.ts";
import { isClosed } from "./schemas.ts";

type Event = RawMessageStreamEvent | { type: "error" | "ping" };

/** A reply's blocks in their order, which thinking must keep. Null is the place of the next call. */
interface AnthropicReplay {
  blocks?: (ContentBlockParam | null)[];
}

/** Caches the request up to and including the block that has this. */
const cachePoint = { cache_control: { type: "ephemeral" } } as const;

export const anthropic: Protocol<Event> = {
  path: "/messages",
  framing: "sse",
  toBody,
  createReader,
};

function toBody(target: ModelTarget, request: ModelRequest): object {
  const { reasoningEffort, ...options } = target.options;
  const { system, tools, responseSchema: schema } = request;

  const { thinking, effort } = toThinking(target, reasoningEffort);
  const format = schema && isClosed(schema) ? { type: "json_schema", schema } : undefined;

  const defaults = {
    max_tokens: target.maxOutputTokens,
    thinking,
    output_config: (effort ?? format) && { effort, format },
  };

  return {
    ...withOptions(defaults, options),
    model: target.name,
    stream: true,
    system: system.trim() ? [{ type: "text", text: system, ...cachePoint }] : undefined,
    messages: toTurns(request.messages),
    ...(tools.length > 0 && {
      tools: tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })),
    }),
    ...(request.forbidsCalls && { tool_choice: { type: "none" } }),
  };
}

/** Claude 4.5 and older refuse adaptive thinking, and newer ones a budget. */
const takesBudget = /claude-(3|(opus|sonnet|haiku)-4(-[015])?(-\d{8}|@|$))/;
const minBudget = 1024;

/** In multiples of the smallest budget. */
const budgets = { minimal: 1, low: 2, medium: 8, high: 16, xhigh: 24, max: 32 };

function toThinking(
  { name, maxOutputTokens }: ModelTarget,
  effort: ModelTarget["options"]["reasoningEffort"],
): { thinking?: ThinkingConfigParam; effort?: string } {
  if (!effort) return {};
  if (effort === "none") return { thinking: { type: "disabled" } };

  if (takesBudget.test(name)) {
    // The budget is part of the output, and must leave room for the answer.
    const budget = Math.min(budgets[effort] * minBudget, Math.floor(maxOutputTokens / 2));

    return { thinking: { type: "enabled", budget_tokens: Math.max(budget, minBudget) } };
  }

  return {
    thinking: { type: "adaptive", display: "summarized" },
    effort: effort === "minimal" ? "low" : effort,
  };
}

/** The results of one reply's calls must arrive in a single message, so neighbours are joined. */
function toTurns(messages: ModelMessage[]): { role: string; content: ContentBlockParam[] }[] {
  const turns: { role: string; content: ContentBlockParam[] }[] = [];

  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = toBlocks(message).filter((block) => block.type !== "text" || block.text.trim());
    const last = turns.at(-1);

    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }

  Object.assign(turns.at(-1)?.content.at(-1) ?? {}, cachePoint);

  return turns;
}

function toBlocks(message: ModelMessage): ContentBlockParam[] {
  if (message.role === "user") return message.parts.map(toBlock);
  if (message.role === "assistant") return toAssistantBlocks(message);

  const { callId, content, isError } = message;

  return [
    {
      type: "tool_result",
      tool_use_id: callId,
      content: content.trim() ? content : noOutput,
      is_error: isError,
    },
  ];
}

function toBlock(part: TextPart | FilePart): ContentBlockParam {
  if (part.type === "text") return { type: "text", text: part.text };

  const source = { type: "base64", data: part.base64 } as const;

  return isImage(part)
    ? {
        type: "image",
        source: { ...source, media_type: part.mediaType as Base64ImageSource["media_type"] },
      }
    : { type: "document", source: { ...source, media_type: "application/pdf" }, title: part.name };
}

function toAssistantBlocks({ text, calls, replay }: AssistantMessage): ContentBlockParam[] {
  const uses = calls.map(
    ({ id, name, arguments: json }): ContentBlockParam => ({
      type: "tool_use",
      id,
      name,
      input: JSON.parse(json),
    }),
  );
  const { blocks }: AnthropicReplay = replay ?? {};

  return (
    blocks?.flatMap((block) => block ?? uses.splice(0, 1)) ?? [{ type: "text", text }, ...uses]
  );
}

function createReader({ onDelta }: ModelRequest): Reader<Event> {
  const blocks: ContentBlock[] = [];
  const calls = new Map<number, ToolCall>();
  const counts: Partial<MessageDeltaUsage> = {};
  let stopReason: string | null = null;

  /** Later counts replace earlier ones, but may leave some out. */
  function count(usage: object | undefined): void {
    Object.assign(
      counts,
      Object.fromEntries(Object.entries(usage ?? {}).filter(([, value]) => value !== null)),
    );
  }

  return {
    read(event): void {
      if (event.type === "content_block_delta") {
        const { delta, index } = event;
        const [block, call] = [blocks[index], calls.get(index)];

        if (delta.type === "text_delta" && block?.type === "text") {
          block.text += delta.text;
          if (delta.text) onDelta("text", delta.text);
        } else if (delta.type === "thinking_delta" && block?.type === "thinking") {
          block.thinking += delta.thinking;
          if (delta.thinking) onDelta("reasoning", delta.thinking);
        } else if (delta.type === "signature_delta" && block?.type === "thinking") {
          block.signature = (block.signature ?? "") + delta.signature;
        } else if (delta.type === "input_json_delta" && call) {
          call.arguments += delta.partial_json;
        }
      } else if (event.type === "content_block_start") {
        const block = event.content_block;

        blocks[event.index] = block;
        if (block.type === "tool_use") {
          calls.set(event.index, { id: block.id, name: block.name, arguments: "" });
        }
      } else if (event.type === "message_start") {
        count(event.message.usage);
      } else if (event.type === "message_delta") {
        count(event.usage);
        if (event.delta.stop_reason === "schema_enforcement_failed") {
          throw new StreamError("The reply did not match the response schema.");
        }
        stopReason = event.delta.stop_reason ?? stopReason;
      } else if (event.type === "error") {
        throw new StreamError(event);
      }
    },

    reply(): StreamedReply | undefined {
      if (!stopReason) return undefined;

      // Only the thinking that led to a call has to be sent back.
      const needsReplay = calls.size > 0 && blocks.some(({ type }) => type.endsWith("thinking"));

      return {
        calls: [...calls.values()],
        stopReason: stopReasons[stopReason] ?? "end",
        usage: toUsage(counts),
        replay: needsReplay ? { blocks: blocks.flatMap(toReplayBlock) } : undefined,
      };
    },
  };
}

const stopReasons: Record<string, ModelReply["stopReason"]> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  // Only tools that Anthropic runs itself, which `modelOptions` may ask for, pause a reply.
  pause_turn: "length",
  refusal: "refusal",
};

function toReplayBlock(block: ContentBlock): (ContentBlockParam | null)[] {
  if (block.type === "tool_use") return [null];
  if (block.type === "text") return [{ type: "text", text: block.text }];

  return block.type === "redacted_thinking" || (block.type === "thinking" && block.signature)
    ? [block]
    : [];
}

/** Anthropic's count of the input leaves out what was read from the cache or written to it. */
function toUsage(counts: Partial<MessageDeltaUsage>): Usage | undefined {
  if (counts.output_tokens === undefined) return undefined;

  const cacheRead = counts.cache_read_input_tokens ?? 0;
  const cacheWrite = counts.cache_creation_input_tokens ?? 0;

  return {
    input: (counts.input_tokens ?? 0) + cacheRead + cacheWrite,
    output: counts.output_tokens,
    cacheRead,
    cacheWrite,
    reasoning: counts.output_tokens_details?.thinking_tokens ?? 0,
  };
}
