// The server's half of SignalR's JSON hub protocol, version 1.

import { z } from "zod";
import { AgwException } from "../platform/errors.ts";
import { isJsonObject, parseJson } from "../platform/json.ts";

const separator = "\x1e";

/** Microsoft's client joins the calls of one tick, so a frame has room for all that may wait. */
export const maxRecordsPerFrame = 256;

export const ping = encode({ type: 6 });
export const handshakeAccepted = encode({});

const Invocation = z.object({
  invocationId: z.string().max(256).nullish(),
  target: z.string().max(256),
  arguments: z.array(z.unknown()),
});

export type Invocation = z.output<typeof Invocation>;

export type ClientRecord =
  ({ kind: "invocation" | "stream" } & Invocation) | { kind: "close" | "ignorable" };

/** The records of a frame, which must end where a record does. */
export function splitFrame(frame: string): Record<string, unknown>[] {
  if (!frame.endsWith(separator))
    throw malformed("A frame must end with the record separator, 0x1E.");

  const texts = frame.slice(0, -1).split(separator, maxRecordsPerFrame + 1);
  if (texts.length > maxRecordsPerFrame)
    throw malformed(`A frame may hold at most ${maxRecordsPerFrame} records.`);

  return texts.map((text) => {
    const record = parseJson(text, "A record");
    if (isJsonObject(record)) return record;

    throw malformed("A record must be a JSON object.");
  });
}

export function checkHandshake({ protocol, version }: Record<string, unknown>): void {
  if (typeof protocol !== "string") throw malformed("The first record must be the handshake.");
  if (protocol.toLowerCase() !== "json") throw malformed("The only protocol is json.");

  // Version 2 adds stateful reconnect, which is off unless it was negotiated.
  if (version !== 1 && version !== 2) throw malformed("The json protocol has versions 1 and 2.");
}

export function readRecord(record: Record<string, unknown>): ClientRecord {
  const { type } = record;

  if (typeof type !== "number") throw malformed("A record must have a numeric type.");
  if (type === 7) return { kind: "close" };

  // Pings, and types that mean nothing to this hub, are skipped as the protocol asks.
  if (type !== 1 && type !== 4) return { kind: "ignorable" };

  const { data } = Invocation.safeParse(record);
  if (!data) throw malformed("An invocation must have a target and an array of arguments.");

  return { ...data, kind: type === 1 ? "invocation" : "stream" };
}

export function push(message: unknown): string {
  return encode({ type: 1, target: "ReceiveMessage", arguments: [message] });
}

export function completion(invocationId: string, result: unknown): string {
  return encode({ type: 3, invocationId, result: result ?? null });
}

/** AGW's clients search this text for "HubException:" and the code, so it has ASP.NET's shape. */
export function refusal(invocationId: string, target: string, error: AgwException): string {
  const preamble = `An unexpected error occurred invoking '${target}' on the server.`;

  return encode({ type: 3, invocationId, error: `${preamble} HubException: ${describe(error)}` });
}

export function handshakeRefused(error: AgwException): string {
  return encode({ error: describe(error) });
}

/** Without `allowReconnect`, a client does not come back by itself. */
export function close(error: AgwException, allowReconnect: boolean): string {
  return encode({ type: 7, error: describe(error), allowReconnect });
}

function describe({ code, message }: AgwException): string {
  return `${code}: ${message}`;
}

function malformed(message: string): AgwException {
  return new AgwException("InvalidParam", message);
}

function encode(record: object): string {
  return JSON.stringify(record) + separator;
}
