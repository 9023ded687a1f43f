// The command and the console both show a call's arguments to the person who is to approve it.
// This is no part of the package's interface.

/** The exact value, with escapes for the characters that are unseen or that reorder others. */
export function revealingJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replaceAll(/[\x7f-\x9f\p{Cf}]/gu, unicodeEscape);
}

/** As JSON and YAML's double quotes spell a character. */
export function unicodeEscape(character: string): string {
  return character
    .split("")
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
    .join("");
}
