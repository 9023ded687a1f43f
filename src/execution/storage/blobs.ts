import type { BlobRef } from "../../conversations/records.ts";
import type { Sql } from "./sql.ts";

/** A row holds at most 2 MB, and a UTF-16 unit takes at most 3 bytes in UTF-8. */
export const maxRowLength = 600_000;

/** Stores a text of any length in consecutive rows. */
export function writeBlob(sql: Sql, text: string): BlobRef {
  const [last] = sql.run<{ id: number | null }>("select max(id) as id from blobs");
  const blobId = (last?.id ?? 0) + 1;

  for (let id = blobId, start = 0; id === blobId || start < text.length; id++) {
    // Half of a surrogate pair has no UTF-8 form, so a pair stays in one piece.
    const splitsPair = (text.codePointAt(start + maxRowLength - 1) ?? 0) > 0xffff;
    const end = start + maxRowLength - Number(splitsPair);

    sql.run(
      "insert into blobs values (?, ?, ?)",
      id,
      Number(end >= text.length),
      text.slice(start, end),
    );
    start = end;
  }

  return { blobId, length: text.length };
}

export function readBlob(sql: Sql, { blobId }: BlobRef): string {
  const pieces = sql.run<{ piece: string }>(
    `select piece from blobs
     where id between ? and (select min(id) from blobs where id >= ? and is_last) order by id`,
    blobId,
    blobId,
  );

  return pieces.map(({ piece }) => piece).join("");
}
