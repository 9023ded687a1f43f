// A provider may quote the key that it refuses, and an agent may print its variables.

import type { EventOf, JobEvent, Work } from "../../runners/protocol.ts";

/** The linked provider's key and its headers' values. */
export function secretsOf(work: Work): string[] {
  const { apiKey = "", headers = {} } = (work.type === "prompt" && work.provider) || {};

  return [apiKey, ...Object.values(headers)]
    .map((value) => value.replace(/^(Bearer|Basic) /i, ""))
    .filter(Boolean);
}

/** An agent's answer may well hold a header's "application/json" or address, and must keep it. */
export function looksLikeKey(secret: string): boolean {
  return /^[\w.~+/=-]{20,}$/.test(secret);
}

export function without(secrets: string[], text: string): string {
  return secrets.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
}

/**
 * Gives the function that takes a job's next event, and gives the events that are fit to be sent.
 * A secret may come in pieces, so the end of a text waits for the next event if it could begin one.
 */
export function createMasker(secrets: string[]): (event: JobEvent) => JobEvent[] {
  let held: EventOf<"text" | "reasoning">[] = [];

  return (event) => {
    if (event.type !== "text" && event.type !== "reasoning") {
      return [...held.splice(0), JSON.parse(without(secrets, JSON.stringify(event)))];
    }

    const goesOn = held[0]?.type === event.type && held[0].messageId === event.messageId;
    const [start, ended] = goesOn ? [held[0]?.text, []] : ["", held];
    const text = without(secrets, start + event.text);
    const end = Math.min(text.length, ...secrets.map((secret) => startOfUnfinished(secret, text)));
    const piece = (text: string): typeof held => (text ? [{ ...event, text }] : []);

    held = piece(text.slice(end));

    return [...ended, ...piece(text.slice(0, end))];
  };
}

/** Where the longest end of the text begins that the secret starts with. */
function startOfUnfinished(secret: string, text: string): number {
  let start = Math.max(text.length - secret.length, 0);
  while (!secret.startsWith(text.slice(start))) start++;

  return start;
}
