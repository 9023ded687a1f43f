import { formatLimit, MiB } from "../platform/bytes.ts";
import { AgwException } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { now } from "../platform/time.ts";
import type { Input, InputPart } from "./records.ts";

/** The largest message with its attachments, as it is encoded on the wire. */
export const maxMessageBytes = 16 * MiB;

const maxAttachments = 20;

/** How the files that models take begin. */
const signatures: [mediaType: string, start: RegExp][] = [
  ["image/png", /^\x89PNG/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a/],
  ["image/webp", /^RIFF.{4}WEBP/s],
  ["application/pdf", /^%PDF-/],
];

/** With a new id, and the author of a message that names none. */
export function newInput(parts: InputPart[]): Input {
  return { messageId: newId(), author: "$agw", time: now(), parts };
}

export function messageTooLarge(): AgwException {
  return new AgwException(
    "RequestTooLarge",
    `A message may have at most ${formatLimit(maxMessageBytes)}.`,
  );
}

/**
 * Reads an attachment from a base64 data URI. Its content decides its type: browsers go by the
 * file's extension, and providers refuse a file that is not what it claims to be.
 */
export function attachmentOf(uri: string, givenName: string | null | undefined): InputPart {
  const name = givenName?.trim() || "attachment";
  const refuse = (reason: string): AgwException =>
    new AgwException("InvalidParam", `${name} ${reason}.`);

  const header = /^\s*data:[^,]{0,200};base64,/i.exec(uri)?.[0];
  if (!header) throw refuse("is not a base64 data URI");

  const data = uri.slice(header.length).replaceAll(/\s+/g, "");
  if (data === "") throw refuse("is empty");
  if (data.length % 4 !== 0 || /[^A-Za-z\d+/=]|=[^=]|===/.test(data)) {
    throw refuse("is not valid base64");
  }

  const start = atob(data.slice(0, 16));
  const mediaType = signatures.find(([, signature]) => signature.test(start))?.[0];
  if (mediaType) return { type: "file", name, mediaType, data };

  if (/^\s*data:(image\/(?!svg)|application\/pdf)/i.test(header) || textOf(data) === undefined) {
    throw refuse("is not a JPEG, PNG, GIF or WebP image, a PDF, or text in UTF-8");
  }

  return { type: "file", name, mediaType: "text/plain", data };
}

/** The content of a text file, or nothing if the bytes are not text. */
export function textOf(base64: string): string | undefined {
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(
      Uint8Array.fromBase64(base64),
    );

    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

/** Providers refuse a text that is blank. */
export function withoutBlanks(parts: InputPart[]): InputPart[] {
  return parts.filter((part) => part.type === "file" || part.text.trim() !== "");
}

export function checkParts(parts: InputPart[]): InputPart[] {
  const kept = withoutBlanks(parts);

  if (kept.length === 0) {
    throw new AgwException("InvalidParam", "The input has no text and no file.");
  }
  if (kept.filter(({ type }) => type === "file").length > maxAttachments) {
    throw new AgwException(
      "InvalidParam",
      `A message may have at most ${maxAttachments} attachments.`,
    );
  }

  return kept;
}

export function textIn({ parts }: Pick<Input<unknown>, "parts">): string {
  return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

/** The input's start on one line, or the names of its files if it has no text. */
export function summarize({ parts }: Input<unknown>, maxCodePoints: number): string {
  const texts = parts.flatMap((part) =>
    part.type === "text" ? part.text.trimStart().slice(0, 4096) : [],
  );
  const names = parts.flatMap((part) => (part.type === "file" ? part.name : []));
  const line = (texts.join(" ") || names.join(", ")).replaceAll(/\s+/g, " ").trim();

  return [...line].slice(0, maxCodePoints).join("").toWellFormed().trimEnd();
}
