import { and, eq } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import { base64url } from "jose";
import { KiB } from "../platform/bytes.ts";
import type { Database } from "../platform/database.ts";
import { skillFiles } from "./tables.ts";

/** A skill's files, by their paths below its folder. */
export type SkillFiles = Map<string, Uint8Array>;

interface SkillFile {
  path: string;
  size: number;
  /** Null for a file that is not UTF-8 text. */
  text: string | null;
  bytes: Uint8Array;
}

export const manifestPath = "SKILL.md";

/** A multiple of 3, so that the pieces' base64 can be joined as it is. */
const pieceBytes = 768 * KiB;

/** D1 binds at most 100 parameters, and a row has 5. */
const rowsPerInsert = 20;

/** The caller has checked that the skill may be read. Gives `undefined` if there is no such file. */
export async function readSkillFile(
  database: Database,
  skillId: string,
  path: string,
): Promise<SkillFile | undefined> {
  return joinPieces(await selectPieces(database, skillId, path));
}

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectSkillFiles(database: Database, skillId: string) {
  return database
    .select({ path: skillFiles.path, size: skillFiles.size })
    .from(skillFiles)
    .where(and(eq(skillFiles.skillId, skillId), eq(skillFiles.piece, 0)))
    .orderBy(skillFiles.path);
}

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectPieces(database: Database, skillId: string, path: string) {
  return database
    .select()
    .from(skillFiles)
    .where(and(eq(skillFiles.skillId, skillId), eq(skillFiles.path, normalizePath(path.trim()))))
    .orderBy(skillFiles.piece);
}

export function joinPieces(pieces: (typeof skillFiles.$inferSelect)[]): SkillFile | undefined {
  const [first] = pieces;
  if (!first) return undefined;
  const bytes = base64url.decode(pieces.map(({ content }) => content).join(""));

  return { path: first.path, size: first.size, text: toText(bytes), bytes };
}

export function replaceFiles(
  database: Database,
  skillId: string,
  files: SkillFiles,
): BatchItem<"sqlite">[] {
  const rows = [...files].flatMap(([path, bytes]) =>
    startsOf(bytes.length, pieceBytes).map((start, piece) => {
      const content = base64url.encode(bytes.subarray(start, start + pieceBytes));

      return { skillId, path, piece, size: bytes.length, content };
    }),
  );

  return [
    database.delete(skillFiles).where(eq(skillFiles.skillId, skillId)),
    ...startsOf(rows.length, rowsPerInsert).map((start) =>
      database.insert(skillFiles).values(rows.slice(start, start + rowsPerInsert)),
    ),
  ];
}

/** One spelling for the backslashes of Windows, the decomposed accents of macOS, and `./`. */
export function normalizePath(path: string): string {
  return path
    .normalize()
    .split(/[\\/]/)
    .filter((segment) => segment !== "" && segment !== ".")
    .join("/");
}

/** Null if the bytes are not UTF-8 text. */
export function toText(bytes: Uint8Array): string | null {
  if (bytes.includes(0)) return null;

  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return null;
  }
}

/** Where each part starts. Even nothing has one part, so that an empty file has a row. */
function startsOf(length: number, partLength: number): number[] {
  const parts = Math.max(1, Math.ceil(length / partLength));

  return Array.from({ length: parts }, (_, index) => index * partLength);
}
