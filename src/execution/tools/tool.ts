import { z } from "zod";
import type { InputKind } from "../../conversations/interactions.ts";
import type { StoredRecord } from "../../conversations/records.ts";
import { isJsonObject, parseJson } from "../../platform/json.ts";
import type { RunningTurn } from "../engines/engine.ts";
import type { JsonSchema, ToolDefinition } from "../models/model.ts";

export type Tool = LocalTool | RemoteTool;

/** A name may pass to another server's tool, so calls and grants hold on to `id`. */
export type OfferedTool = Tool & { id: string };

export type Arguments = Record<string, unknown>;

/**
 * When a call waits for a person's approval.
 * - `onRequest`: only if the caller's permission mode asks for that.
 * - `byMode`: as the permission mode and the grants have it.
 * - `unlessGranted`: the same, but `fullAccess` counts as the default mode.
 */
export type Approval = "never" | "onRequest" | "byMode" | "unlessGranted" | "always";

interface ToolBase extends ToolDefinition {
  approval: Approval;
  isPlanSafe: boolean;
}

/** Works on the conversation alone, within one tick. An `AgwException` goes to the model. */
export interface LocalTool extends ToolBase {
  kind: "local";
  /** What the user is to be asked first, if anything. */
  question?(values: Arguments, turn: RunningTurn): Question | undefined;
  apply(call: LocalCall): LocalResult;
}

export interface LocalResult extends ToolResult {
  events?: StoredRecord[];
}

export interface Question {
  inputKind: InputKind;
  prompt: string;
  payload: unknown;
}

interface LocalCall {
  turn: RunningTurn;
  callId: string;
  values: Arguments;
  /** The user's answer to the question. Absent if they cancelled, or nobody could be asked. */
  response?: unknown;
}

/** Reaches outside the conversation. Any error that it throws goes to the model. */
export interface RemoteTool extends ToolBase {
  kind: "remote";
  /** Read-only or idempotent, and so run again if a crash leaves its outcome unknown. */
  isRepeatable: boolean;
  /** Run again with the same `callId`, it takes up the call that is under way. */
  isResumable?: boolean;
  run(values: Arguments, signal: AbortSignal, callId: string): Promise<ToolResult>;
}

export interface ToolResult {
  content: string;
  isError?: boolean;
}

/** No text means no arguments. Gives nothing if the text is not a JSON object. */
export function parseArguments(text: string): Arguments | undefined {
  try {
    const value = parseJson(text.trim() || "{}", "The arguments");

    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function parametersOf(schema: z.ZodObject): JsonSchema {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });

  return parameters;
}
