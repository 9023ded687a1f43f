/**
 * A guess, for when no provider has counted. Tokenizers give about 4 characters of English a
 * token, and about 1 of Chinese, which UTF-8 spells in 3 bytes; so bytes serve for both.
 */
export function estimateTokens(text: string): number {
  const isAscii = !/[^\0-\x7f]/.test(text);

  return Math.ceil(isAscii ? text.length / 4 : new TextEncoder().encode(text).byteLength / 3.5);
}

/** Shortens a text that has more tokens than that. It may be an excerpt of a longer one already. */
export function clip(text: string, maxTokens: number, wholeLength = text.length): string {
  const tokens = estimateTokens(text);
  if (tokens <= maxTokens) return text;

  return excerptOf(text, Math.floor((text.length * maxTokens) / tokens), wholeLength);
}

/** Keeps that many characters of a text's start and end, and says what is missing between them. */
export function excerptOf(text: string, kept: number, wholeLength = text.length): string {
  const tail = Math.floor(kept / 4);
  const note = `\n[${wholeLength - kept} of ${wholeLength} characters are left out here.]\n`;

  return (text.slice(0, kept - tail) + note + text.slice(text.length - tail)).toWellFormed();
}
