// What an ACP agent reports during one prompt, as a job's events.

import { randomUUID } from "node:crypto";
import type {
  ContentBlock,
  ContentChunk,
  PlanEntry,
  PromptResponse,
  SessionUpdate,
  ToolCallContent,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk/unstable";
import type { JobEvent } from "../../runners/protocol.ts";

/** The agent has its results whole. These are only for people to read. */
const maxResultLength = 100_000;

const pendingCommandMs = 1000;

export const maxArgumentsLength = 1024 * 1024;

/** A call as it has been described so far. Agents repeat their ids, so it has one of our own. */
export interface Call {
  callId: string;
  name: string;
  title: string;
  arguments: Record<string, unknown>;
}

interface TrackedCall {
  callId: string;
  fields: ToolCallUpdate;
  stage: "described" | "shown" | "ended";
  /** What its command has printed. */
  output: string;
  isDenied?: boolean;
  showing?: ReturnType<typeof setTimeout>;
}

export class Updates {
  readonly #push: (event: JobEvent) => void;
  readonly #calls = new Map<string, TrackedCall>();
  #messageId: string;
  #agentsMessageId: string | undefined;

  constructor(firstMessageId: string, push: (event: JobEvent) => void) {
    this.#messageId = firstMessageId;
    this.#push = push;
  }

  take(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
        this.#say("text", update);
        break;
      case "agent_thought_chunk":
        this.#say("reasoning", update);
        break;
      case "tool_call":
        // Some models number their calls anew in each reply.
        if (this.#calls.get(update.toolCallId)?.stage === "ended") {
          this.#calls.delete(update.toolCallId);
        }

        this.#advance(this.#track(update));
        break;
      case "tool_call_update":
        this.#advance(this.#track(update));
        break;
      case "notice": {
        const text = [update.title, update.description].filter(Boolean).join(" ");
        if (update.severity !== "info") this.#push({ type: "warning", text: clipped(text) });
        break;
      }
      case "plan":
        this.#push({ type: "plan", items: update.entries.map(toItem) });
    }
  }

  /** For a call that a person is asked about. */
  show(fields: ToolCallUpdate): Call {
    return this.#show(this.#track(fields));
  }

  noteDenial({ toolCallId }: ToolCallUpdate): void {
    this.#track({ toolCallId }).isDenied = true;
  }

  stop({ stopReason, usage }: PromptResponse): void {
    const count = (tokens: number | null | undefined): number =>
      Math.max(Math.round(tokens ?? 0), 0);
    const [cacheRead, cacheWrite] = [
      count(usage?.cachedReadTokens),
      count(usage?.cachedWriteTokens),
    ];

    const calls = [...this.#calls.values()];

    for (const call of calls) {
      this.#show(call);
      if (call.isDenied && call.stage !== "ended") this.#end(call, true);
    }

    // Codex takes a denied edit as the end of its turn.
    const awaitsAdvice = stopReason === "cancelled" && calls.some(({ isDenied }) => isDenied);
    if (awaitsAdvice) {
      this.#push({
        type: "warning",
        text: "The agent has stopped at the denial. Tell it how to go on.",
      });
    }

    this.#push({
      type: "stopped",
      stopReason: awaitsAdvice ? "end_turn" : String(stopReason).slice(0, 100),
      usage: usage
        ? {
            // ACP counts cached tokens beside the input, and the gateway within it.
            input: count(usage.inputTokens) + cacheRead + cacheWrite,
            output: count(usage.outputTokens),
            cacheRead,
            cacheWrite,
            reasoning: count(usage.thoughtTokens),
          }
        : undefined,
    });
  }

  #say(type: "text" | "reasoning", { content, messageId }: ContentChunk): void {
    if (type === "text" && messageId) {
      if (messageId !== (this.#agentsMessageId ?? messageId)) this.#messageId = randomUUID();
      this.#agentsMessageId = messageId;
    }

    const text = textOf(content);
    if (text) this.#push({ type, messageId: this.#messageId, text });
  }

  #track(update: ToolCallUpdate): TrackedCall {
    const call = this.#calls.get(update.toolCallId) ?? {
      callId: `call_${randomUUID().replaceAll("-", "")}`,
      fields: update,
      stage: "described",
      output: "",
    };
    const given = Object.entries(update).filter(
      ([, value]) => value !== null && value !== undefined,
    );

    // Codex and Pi stream it in this way, which is not part of the protocol.
    const { data } = Object(update._meta?.terminal_output ?? update._meta?.terminal_output_delta);
    if (typeof data === "string" && call.output.length <= maxResultLength) call.output += data;

    call.fields = { ...call.fields, ...Object.fromEntries(given) };
    this.#calls.set(update.toolCallId, call);

    return call;
  }

  /** A pending call's arguments may still be on their way. */
  #advance(call: TrackedCall): void {
    const { status = "pending", rawInput } = call.fields;
    if (call.stage === "ended") return;

    if (status !== "pending") {
      this.#show(call);
      if (status !== "in_progress") this.#end(call, status === "failed");
    } else if (Object(rawInput).command) {
      // Claude Code leaves a command pending while it runs.
      call.showing ??= setTimeout(() => this.#show(call), pendingCommandMs);
    }
  }

  #end(call: TrackedCall, isError: boolean): void {
    const content = clipped(
      call.output || resultOf(call.fields) || (call.isDenied ? "Denied." : ""),
    );
    this.#push({ type: "call-result", callId: call.callId, content, isError });

    call.stage = "ended";
    call.fields = { toolCallId: call.fields.toolCallId };
    call.output = "";
    this.#messageId = randomUUID();
    this.#agentsMessageId = undefined;
  }

  #show(tracked: TrackedCall): Call {
    const call = { callId: tracked.callId, ...describe(tracked.fields) };
    if (tracked.stage !== "described") return call;

    const json = JSON.stringify(call.arguments);
    const values =
      json.length > maxArgumentsLength ? JSON.stringify({ start: clipped(json) }) : json;

    tracked.stage = "shown";
    this.#push({ type: "call", messageId: this.#messageId, ...call, arguments: values });

    return call;
  }
}

/** Approvals that stand go by the name and the arguments, so each is as exact as the agent allows. */
function describe(fields: ToolCallUpdate): Omit<Call, "callId"> {
  const { name, kind, rawInput, locations, content } = fields;
  const title = (fields.title || name || kind || "a tool").slice(0, 500);

  const changes = content?.flatMap((part) =>
    part.type === "diff" ? { path: part.path, oldText: part.oldText, newText: part.newText } : [],
  );
  const input =
    Array.isArray(rawInput) || typeof rawInput !== "object" ? { input: rawInput } : rawInput;
  const hasInput = Object.values(input ?? {}).some((value) => value !== undefined);

  return {
    name: (name || (kind === "other" ? undefined : kind) || title).slice(0, 200),
    title,
    arguments: hasInput
      ? { ...input }
      : {
          title,
          ...(changes?.length ? { changes } : { paths: locations?.map(({ path }) => path) }),
        },
  };
}

function toItem({ content, status }: PlanEntry): { title: string; isComplete: boolean } {
  return { title: content, isComplete: status === "completed" };
}

function resultOf({ content, rawOutput }: ToolCallUpdate): string {
  const text = content?.map(partOf).filter(Boolean).join("\n");
  if (text) return text;

  return typeof rawOutput === "string" ? rawOutput : (JSON.stringify(rawOutput) ?? "");
}

function partOf(part: ToolCallContent): string {
  if (part.type === "content") return textOf(part.content);

  return part.type === "diff" ? `${part.path}\n${part.newText}` : "";
}

function textOf(block: ContentBlock): string {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[${block.name}](${block.uri})`;
  if (block.type === "resource" && "text" in block.resource) return block.resource.text;

  return `[${block.type}, not shown]`;
}

function clipped(text: string): string {
  if (text.length <= maxResultLength) return text;

  const start = text.slice(0, maxResultLength).replace(/[\ud800-\udbff]$/, "");

  return `${start}\n[${text.length - start.length} more characters are left out here.]`;
}
