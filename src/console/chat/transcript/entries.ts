// Turns messages into what the transcript draws. An entry's fields keep their identity while a
// turn streams, so only the entry that has changed is drawn again.

import { type AgwMessage, eventsOf, type TurnEvent } from "agw-edge/client";
import { type ChatState, keyOf } from "../state.ts";

export interface ToolEntry {
  type: "tool";
  name: string;
  input: string;
  output?: string;
  status: "running" | "waiting" | "done" | "failed";
}

export type Entry =
  | ToolEntry
  | { type: "user"; message: AgwMessage }
  | { type: "text" | "reasoning"; text: string; isGrowing: boolean }
  | { type: "json" | "summary" | "warning" | "error"; text: string }
  | { type: "stopped" };

type Source = Pick<ChatState, "messages" | "endings" | "turnId" | "interactions">;

export function entriesOf({
  messages,
  endings,
  turnId: openTurn,
  interactions,
}: Source): (Entry & { key: string })[] {
  const entries = new Map<string, Entry>();
  const textKeysByMessage = new Map<string, string[]>();

  for (const [index, message] of messages.entries()) {
    const turnId = message.additionalProperties?.turnId ?? "";
    const events = eventsOf(message);
    const isLastOfTurn = messages[index + 1]?.additionalProperties?.turnId !== turnId;
    const textKeys: string[] = [];

    if (message.role === "user") entries.set(keyOf(message), { type: "user", message });

    for (const [place, event] of events.entries()) {
      const isGrowing = turnId === openTurn && isLastOfTurn && place === events.length - 1;
      const key =
        "callId" in event ? `${turnId} call ${event.callId}` : `${keyOf(message)} ${place}`;
      const entry = entryOf(event, entries.get(key), isGrowing);

      if (entry) entries.set(key, entry);
      if (entry?.type === "text") textKeys.push(key);
    }

    textKeysByMessage.set(keyOf(message), textKeys);
    if (events.some(({ type }) => type === "result")) {
      for (const key of textKeysByMessage.get(sourceKeyOf(message)) ?? []) entries.delete(key);
    }

    if (isLastOfTurn && endings[turnId] === "interrupted") {
      entries.set(`${turnId} end`, { type: "stopped" });
    }
  }

  for (const { source } of interactions) {
    const call = entries.get(`${openTurn} call ${source.callId}`);
    if (call?.type === "tool") call.status = "waiting";
  }

  return [...entries].map(([key, entry]) => ({ ...entry, key }));
}

function entryOf(
  event: TurnEvent,
  known: Entry | undefined,
  isGrowing: boolean,
): Entry | undefined {
  switch (event.type) {
    case "text":
    case "reasoning":
      return event.text.trim() ? { type: event.type, text: event.text, isGrowing } : undefined;
    case "tool-call":
      return { type: "tool", name: event.toolName, input: event.arguments, status: "running" };
    case "tool-result":
      // Its call may lie in a page that is not loaded yet.
      return known?.type === "tool"
        ? { ...known, output: event.content, status: event.isError ? "failed" : "done" }
        : undefined;
    case "result":
      return { type: event.format === "json" ? "json" : "summary", text: event.text };
    case "warning":
    case "error":
      return { type: event.type, text: event.text };
    default:
      return undefined;
  }
}

/** A result may name the message whose text it repeats. Only the result is drawn then. */
function sourceKeyOf(result: AgwMessage): string {
  return keyOf({ ...result, messageId: `${result.additionalProperties?.resultSourceMessageId}` });
}
