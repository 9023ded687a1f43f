// OpenAI's Responses API, without its server-side state.

import type {
  Response as Reply,
  ResponseInputContent,
  ResponseInputItem,
  ResponseOutputItem,
  ResponseStreamEvent,
  ResponseUsage,
} from "openai/resources/responses/responses";
import type { Usage } from "../../conversations/records.ts";
import type {
  AssistantMessage,
  FilePart,
  ModelMessage,
  ModelRequest,
  ModelTarget,
  TextPart,
} from "./model.ts";
import {
  dataUriOf,
  isImage,
  noOutput,
  type Protocol,
  type Reader,
  StreamError,
  type StreamedReply,
  withOptions,
} from "./protocol.ts";
import { toOpenAiFormat } from "./schemas.ts";

/** A reply's items in their order. Null is the place of the next call. */
interface ResponsesReplay {
  items?: (object | null)[];
}

export const responses: Protocol<ResponseStreamEvent> = {
  path: "/responses",
  framing: "sse",
  toBody,
  createReader,
};

function toBody(target: ModelTarget, request: ModelRequest): object {
  const { reasoningEffort: effort, ...options } = target.options;
  const format = toOpenAiFormat(request.responseSchema);

  // The models that do not reason refuse to be asked for their reasoning.
  const mayReason = !/^(gpt-[34]|chatgpt)/.test(target.name);

  const defaults = {
    max_output_tokens: target.maxOutputTokens,
    store: false,
    include: mayReason ? ["reasoning.encrypted_content"] : undefined,
    reasoning: effort && { effort, summary: effort === "none" ? undefined : "auto" },
    text: format && { format: { type: "json_schema", ...format } },
  };

  return {
    ...withOptions(defaults, options),
    model: target.name,
    stream: true,
    instructions: request.system || undefined,
    input: request.messages.flatMap(toItems),
    // A tool is strict unless it says otherwise, and few schemas are fit for that.
    ...(request.tools.length > 0 && {
      tools: request.tools.map((tool) => ({ type: "function", ...tool, strict: false })),
    }),
    ...(request.forbidsCalls && { tool_choice: "none" }),
  };
}

function toItems(message: ModelMessage): (ResponseInputItem | object)[] {
  if (message.role === "user") return [{ role: "user", content: message.parts.map(toPart) }];
  if (message.role === "assistant") return toAssistantItems(message);

  return [
    { type: "function_call_output", call_id: message.callId, output: message.content || noOutput },
  ];
}

function toPart(part: TextPart | FilePart): ResponseInputContent {
  if (part.type === "text") return { type: "input_text", text: part.text };

  return isImage(part)
    ? { type: "input_image", image_url: dataUriOf(part), detail: "auto" }
    : { type: "input_file", filename: part.name, file_data: dataUriOf(part) };
}

function toAssistantItems({ text, calls, replay }: AssistantMessage): object[] {
  const callItems = calls.map(({ id, ...call }) => ({
    type: "function_call",
    call_id: id,
    ...call,
  }));
  const { items }: ResponsesReplay = replay ?? {};

  if (items) return items.flatMap((item) => item ?? callItems.splice(0, 1));

  return [...(text.trim() ? [{ role: "assistant", content: text }] : []), ...callItems];
}

function createReader({ onDelta }: ModelRequest): Reader<ResponseStreamEvent> {
  const items: ResponseOutputItem[] = [];
  let last: Reply | undefined;
  let isRefusal = false;

  return {
    read(event): void {
      switch (event.type) {
        case "response.output_text.delta":
        case "response.refusal.delta":
          isRefusal ||= event.type === "response.refusal.delta";
          if (event.delta) onDelta("text", event.delta);
          break;
        case "response.reasoning_summary_text.delta":
        case "response.reasoning_text.delta":
          if (event.delta) onDelta("reasoning", event.delta);
          break;
        case "response.reasoning_summary_part.added":
          if (event.summary_index > 0) onDelta("reasoning", "\n\n");
          break;
        case "response.output_item.done":
          items.push(event.item);
          break;
        case "response.completed":
        case "response.incomplete":
          last = event.response;
          break;
        case "response.failed":
          throw new StreamError(event.response.error);
        case "error":
          throw new StreamError(event);
      }
    },

    reply(): StreamedReply | undefined {
      if (!last) return undefined;

      const { usage, incomplete_details: cut } = last;
      const replayed = items.flatMap(toReplayItem);
      const isPlain = items.every((item) => item.type !== "reasoning" && !("phase" in item));

      // Reasoning that nothing follows is refused when it is sent back.
      const endsInReasoning = "encrypted_content" in (replayed.at(-1) ?? {});

      return {
        calls: items.flatMap((item) =>
          item.type === "function_call"
            ? { id: item.call_id, name: item.name, arguments: item.arguments }
            : [],
        ),
        stopReason:
          isRefusal || cut?.reason === "content_filter" ? "refusal" : cut ? "length" : "end",
        usage: usage ? toUsage(usage) : undefined,
        replay: isPlain || cut || endsInReasoning ? undefined : { items: replayed },
      };
    },
  };
}

function toUsage(usage: ResponseUsage): Usage {
  return {
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.input_tokens_details?.cached_tokens ?? 0,
    cacheWrite: usage.input_tokens_details?.cache_write_tokens ?? 0,
    reasoning: usage.output_tokens_details?.reasoning_tokens ?? 0,
  };
}

/** Ids are left out: nothing is stored under them. */
function toReplayItem(item: ResponseOutputItem): (object | null)[] {
  if (item.type === "function_call") return [null];

  if (item.type === "reasoning" && item.encrypted_content) {
    return [
      { type: "reasoning", summary: item.summary, encrypted_content: item.encrypted_content },
    ];
  }
  if (item.type !== "message") return [];

  const content = item.content
    .map((part) => (part.type === "output_text" ? part.text : ""))
    .join("");

  return content.trim() ? [{ role: "assistant", content, phase: item.phase ?? undefined }] : [];
}
