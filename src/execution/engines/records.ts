// The records that every engine writes.

import type { RecordOf } from "../../conversations/records.ts";
import { newId } from "../../platform/ids.ts";
import { now } from "../../platform/time.ts";
import type { ToolResult } from "../tools/tool.ts";

export function warning(text: string): RecordOf<"warning"> {
  return { type: "warning", messageId: newId(), text };
}

export function callResult(
  callId: string,
  { content, isError = false }: ToolResult,
): RecordOf<"call-result"> {
  return { type: "call-result", messageId: newId(), callId, content, isError };
}

export function failedCall(callId: string, content: string): RecordOf<"call-result"> {
  return callResult(callId, { content, isError: true });
}

export function turnResult(
  format: RecordOf<"result">["format"],
  text: string,
  sourceMessageId?: string,
): RecordOf<"result"> {
  return { type: "result", messageId: newId(), time: now(), format, text, sourceMessageId };
}
