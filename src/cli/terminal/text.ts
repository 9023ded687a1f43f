// What models and other users wrote is shown through these, so that it cannot steer a terminal.
// That goes for a pipe too, whose far end may well be one.
import widthOf from "fast-string-width";
import { revealingJson } from "../../client/escapes.ts";

/** Keeps tabs and line ends. Any other control character becomes a picture of itself: ␛. */
export function printable(text: string): string {
  return text.replaceAll(/\r(?!\n)/g, "").replaceAll(/[^\P{Cc}\t\r\n]/gu, pictureOf);
}

function pictureOf(control: string): string {
  const code = control.charCodeAt(0);

  return code < 0x20 ? String.fromCharCode(0x2400 + code) : "\uFFFD";
}

/** Printable, without line breaks or changes of direction, and cut to that many columns. */
export function oneLine(text: string, columns = Infinity): string {
  const line = printable(text.replaceAll(/\s+/g, " ").replaceAll(/\p{Bidi_Control}/gu, "")).trim();
  if (columns === Infinity || widthOf(line) <= columns) return line;

  let kept = "";
  for (const { segment } of new Intl.Segmenter().segment(line.slice(0, columns * 16))) {
    if (widthOf(kept + segment) >= columns) break;
    kept += segment;
  }

  return `${kept}…`;
}

export function printableJson(value: unknown): string {
  return revealingJson(value, 2);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${printableJson(value)}\n`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** A list that a message can hold. */
export function firstNames(names: string[]): string {
  return (names.length > 10 ? [...names.slice(0, 10), "and more"] : names).join(", ");
}
