import { isJsonObject } from "../../platform/json.ts";
import type { FilePart, ModelReply, ModelRequest, ModelTarget } from "./model.ts";

/** One provider type's side of a call: what to send, and how to read the stream that comes back. */
export interface Protocol<Event> {
  path: string;
  framing: "sse" | "lines";
  toBody(target: ModelTarget, request: ModelRequest): object;
  createReader(request: ModelRequest, target: ModelTarget): Reader<Event>;
}

export interface Reader<Event> {
  /** Called for each event as it arrives. It throws a `StreamError` if the event reports one. */
  read(event: Event): void;
  /** Gives nothing unless the provider has said that the reply is over. */
  reply(): StreamedReply | undefined;
}

export type StreamedReply = Omit<ModelReply, "status" | "requestId">;

/** An error that arrives within a stream, after the status 200. */
export class StreamError extends Error {
  readonly body: unknown;

  constructor(body: unknown) {
    super("The provider reported an error.");
    this.body = body;
  }
}

/** Providers refuse an empty tool result. */
export const noOutput = "(no output)";

export function dataUriOf({ mediaType, base64 }: FilePart): string {
  return `data:${mediaType};base64,${base64}`;
}

export function isImage({ mediaType }: FilePart): boolean {
  return mediaType.startsWith("image/");
}

/** Lays an agent's own options over ours. Objects are merged, and null removes a field. */
export function withOptions(ours: object, theirs: object): Record<string, unknown> {
  const merged = new Map<string, unknown>(Object.entries(ours));

  for (const [name, value] of Object.entries(theirs)) {
    const present = merged.get(name);
    const areObjects = isJsonObject(present) && isJsonObject(value);

    if (value === null) merged.delete(name);
    else merged.set(name, areObjects ? withOptions(present, value) : value);
  }

  return Object.fromEntries(merged);
}
