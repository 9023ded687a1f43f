// Files and long tool results are kept apart from their records. A running turn holds all its
// records in memory, and one file or result may take 16 MiB of an isolate's 128 MB.

import type { BlobRef, Input, StoredRecord, TurnRecord } from "../../conversations/records.ts";
import { excerptOf } from "../tokens.ts";
import { readBlob, writeBlob } from "./blobs.ts";
import type { Sql } from "./sql.ts";

/** The characters of a result that stay in its record. No model is sent more of one. */
export const maxExcerptLength = 100_000;

export function storeFiles(sql: Sql, input: Input): Input<BlobRef> {
  return convertFiles(input, (base64) => writeBlob(sql, base64));
}

export function storeLongResult(sql: Sql, record: StoredRecord): StoredRecord {
  if (record.type !== "call-result" || record.content.length <= maxExcerptLength) return record;

  // As JSON, so that a NUL or half of a surrogate pair comes back as it was.
  const { blobId } = writeBlob(sql, JSON.stringify(record.content));

  return {
    ...record,
    content: excerptOf(record.content, maxExcerptLength),
    whole: { blobId, length: record.content.length },
  };
}

/** How many characters loading the record adds to it. */
export function bulkOf(record: StoredRecord): number {
  if (record.type === "call-result") return record.whole?.length ?? 0;
  if (!("parts" in record)) return 0;

  return record.parts.reduce((sum, part) => sum + (part.type === "file" ? part.data.length : 0), 0);
}

/** The record as it was given. With `omitsFiles`, each file's `data` is left empty. */
export function loadBulk(sql: Sql, record: StoredRecord, omitsFiles = false): TurnRecord {
  if (record.type === "call-result" && record.whole) {
    const { whole, ...result } = record;

    return { ...result, content: JSON.parse(readBlob(sql, whole)) };
  }
  if (!("parts" in record)) return record;

  return { ...record, ...convertFiles(record, (blob) => (omitsFiles ? "" : readBlob(sql, blob))) };
}

function convertFiles<From, To>(input: Input<From>, convert: (data: From) => To): Input<To> {
  const parts = input.parts.map((part) =>
    part.type === "file" ? { ...part, data: convert(part.data) } : part,
  );

  return { ...input, parts };
}
