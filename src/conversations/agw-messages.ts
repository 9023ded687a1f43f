// Records as AGW's clients know them. The stream and the history are both written here, so that a
// client that merges the one onto the other sees the same identities.

import type { HistoryMessage } from "./contracts.ts";
import type { TurnSummary } from "./object.ts";
import type { InputPart, TurnRecord } from "./records.ts";
import { toTokenCounts } from "./usage.ts";

export type Properties = Record<string, unknown>;

export type AgwMessage = HistoryMessage;

export type AgwContent = AgwMessage["contents"][number];

type TurnIdentity = Pick<TurnSummary, "id" | "agentId" | "agentName"> & {
  conversationId: string;
};

const serverAuthor = "$agw-server";

function textContent(content: string): AgwContent {
  return { type: "TextContent", content };
}

/** A message from the server itself. */
export function controlMessage(
  messageId: string,
  additionalProperties: Properties,
  text = "",
): AgwMessage {
  return {
    messageId,
    role: "system",
    author: serverAuthor,
    contents: [textContent(text)],
    additionalProperties,
  };
}

/** Gives nothing for a record that only the server reads. */
export function toAgwMessage(turn: TurnIdentity, record: TurnRecord): AgwMessage | undefined {
  const message = describe(turn, record);

  // A reloaded page never sees the start of a turn, so every message names its scope.
  if (message) {
    Object.assign(message.additionalProperties, { streamingScopeId: turn.id, turnId: turn.id });
  }

  return message;
}

function describe(turn: TurnIdentity, record: TurnRecord): AgwMessage | undefined {
  if (!("messageId" in record)) return undefined;

  const { messageId } = record;
  const { conversationId, agentId } = turn;

  const fromAgent = (content: AgwContent, role: AgwMessage["role"] = "assistant"): AgwMessage => ({
    messageId,
    role,
    author: turn.agentName,
    contents: [content],
    additionalProperties: {},
  });

  switch (record.type) {
    case "text":
      return fromAgent(textContent(record.text));

    case "reasoning":
      return fromAgent({ type: "TextReasoningContent", content: record.text });

    case "usage":
      return fromAgent({ type: "UsageContent", content: toTokenCounts(record.usage) });

    case "call":
      return fromAgent({
        type: "FunctionCallContent",
        content: record.arguments,
        additionalProperties: {
          callId: record.callId,
          toolName: record.name,
          toolTitle: record.title,
        },
      });

    case "call-result": {
      const { content, callId, isError } = record;

      return fromAgent(
        { type: "FunctionResultContent", content, additionalProperties: { callId, isError } },
        "tool",
      );
    }

    case "input":
    case "steer":
      return {
        messageId,
        role: "user",
        author: record.author,
        createdAt: record.time,
        contents: record.parts.map(toContent),
        additionalProperties: record.type === "steer" ? { steerId: messageId, conversationId } : {},
      };

    case "started":
      return controlMessage(messageId, {
        type: "agw-turn-start",
        conversationId,
        agentId,
        agentType: "agent",
      });

    case "finished":
      return controlMessage(messageId, {
        type: "agw-turn-finished",
        conversationId,
        agentId,
        agentType: "agent",
        status: record.status,
        stepCount: record.stepCount,
        errorCode: record.errorCode?.toString(),
      });

    case "error":
      return {
        ...controlMessage(messageId, {}),
        contents: [{ type: "ErrorContent", content: record.text, errorCode: String(record.code) }],
      };

    case "warning":
      return controlMessage(messageId, { type: "tool-warning" }, record.text);

    case "interaction": {
      const { interaction } = record;

      return record.isSettled
        ? settled(messageId, interaction.interactionId)
        : controlMessage(
            messageId,
            { type: "interaction-request", interaction },
            interaction.prompt,
          );
    }

    case "answer":
      return settled(messageId, record.answer.interactionId);

    case "steer-delivered": {
      const { type, steerId, stepIndex } = record;

      return controlMessage(messageId, { type, steerId, stepIndex, conversationId });
    }

    case "steer-returned": {
      const { type, steerId, status } = record;

      return {
        ...controlMessage(messageId, { type, steerId, reason: `turn-${status}`, conversationId }),
        contents: record.parts.map(toContent),
      };
    }

    case "todos":
      return controlMessage(messageId, {
        type: "tool-todo-snapshot",
        items: record.items,
        callId: record.callId,
      });

    case "mode":
      return controlMessage(messageId, {
        type: "tool-mode-status",
        mode: record.mode,
        toolName: record.toolName,
      });

    case "result": {
      const properties = {
        type: "result",
        resultFormat: record.format,
        resultSourceMessageId: record.sourceMessageId,
      };

      return {
        ...controlMessage(messageId, properties, record.text),
        role: "assistant",
        createdAt: record.time,
      };
    }

    case "earlier":
    case "steer-queued":
    case "request":
    case "reply":
      return undefined;
  }
}

/** Ours, not AGW's: it lets other devices drop the request's card. AGW's clients hide it. */
function settled(messageId: string, interactionId: string): AgwMessage {
  return controlMessage(messageId, {
    type: "interaction-settled",
    interactionId,
    presentation: "control",
  });
}

function toContent(part: InputPart): AgwContent {
  return part.type === "text"
    ? textContent(part.text)
    : { type: "DataContent", uri: `data:${part.mediaType};base64,${part.data}`, name: part.name };
}
