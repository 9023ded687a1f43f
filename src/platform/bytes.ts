export const KiB = 1024;
export const MiB = 1024 * KiB;

/** A limit as messages state it: "256 KiB", "16 MiB". */
export function formatLimit(bytes: number): string {
  return bytes >= MiB ? `${bytes / MiB} MiB` : `${bytes / KiB} KiB`;
}

/** Whether the text's UTF-8 form is within the limit. Encodes only where the length leaves doubt. */
export function fitsIn(text: string, maxBytes: number): boolean {
  if (text.length > maxBytes) return false;

  return text.length * 3 <= maxBytes || new TextEncoder().encode(text).byteLength <= maxBytes;
}
