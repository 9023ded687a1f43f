// Ollama's own API. Its OpenAI endpoint takes no context window, and cuts long prompts silently.

import { noUsage } from "../../conversations/usage.ts";
import { isJsonObject } from "../../platform/json.ts";
import {
  ModelError,
  type ModelMessage,
  type ModelRequest,
  type ModelTarget,
  type ToolCall,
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

interface Chunk {
  error?: string;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: unknown } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

const thinkLevels = {
  none: false,
  minimal: "low",
  low: "low",
  medium: "medium",
  high: "high",
  xhigh: "high",
  max: "high",
};

export const ollama: Protocol<Chunk> = { path: "/chat", framing: "lines", toBody, createReader };

function toBody(target: ModelTarget, request: ModelRequest): object {
  // All but two of its parameters belong under `options`, where an agent may have put them too.
  const { reasoningEffort, keep_alive, think, options: nested, ...loose } = target.options;
  const options = { ...loose, ...(isJsonObject(nested) && nested) };
  const limits = { num_ctx: target.maxContextWindowTokens, num_predict: target.maxOutputTokens };
  const tools = request.forbidsCalls ? [] : request.tools;

  return {
    model: target.name,
    stream: true,
    truncate: false,
    keep_alive,
    think: think ?? (reasoningEffort && thinkLevels[reasoningEffort]),
    options: withOptions(limits, options),
    format: request.responseSchema,
    messages: [
      ...(request.system ? [{ role: "system", content: request.system }] : []),
      ...request.messages.map(toMessage),
    ],
    ...(tools.length > 0 && { tools: tools.map((tool) => ({ type: "function", function: tool })) }),
  };
}

function toMessage(message: ModelMessage): object {
  if (message.role === "tool") {
    return {
      role: "tool",
      tool_name: message.name,
      tool_call_id: message.callId,
      content: message.content || noOutput,
    };
  }

  if (message.role === "assistant") {
    const calls = message.calls.map(({ id, name, arguments: json }) => ({
      id,
      function: { name, arguments: JSON.parse(json) },
    }));

    return {
      role: "assistant",
      content: message.text,
      thinking: message.replay?.thinking,
      tool_calls: calls,
    };
  }

  const files = message.parts.filter((part) => part.type === "file");
  const unreadable = files.find((file) => !isImage(file));
  if (unreadable) {
    throw new ModelError(`Ollama takes no PDF, such as ${unreadable.name}.`, {
      reason: "attachment",
    });
  }

  return {
    role: "user",
    content: message.parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n"),
    images: files.map(({ base64 }) => base64),
  };
}

function createReader({ onDelta }: ModelRequest): Reader<Chunk> {
  const calls: ToolCall[] = [];
  let thinking = "";
  let last: Chunk | undefined;

  return {
    read(chunk): void {
      const { message = {} } = chunk;

      if (chunk.error) throw new StreamError(chunk);
      if (chunk.done) last = chunk;
      if (message.thinking) onDelta("reasoning", message.thinking);
      if (message.content) onDelta("text", message.content);

      thinking += message.thinking ?? "";
      for (const { id = "", function: call } of message.tool_calls ?? []) {
        calls.push({ id, name: call.name, arguments: JSON.stringify(call.arguments ?? {}) });
      }
    },

    reply(): StreamedReply | undefined {
      if (!last) return undefined;

      const { prompt_eval_count: input = 0, eval_count: output } = last;

      return {
        calls,
        stopReason: last.done_reason === "length" ? "length" : "end",
        usage: output === undefined ? undefined : { ...noUsage, input, output },
        replay: thinking && calls.length > 0 ? { thinking } : undefined,
      };
    },
  };
}
