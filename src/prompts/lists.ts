import { and, eq, inArray } from "drizzle-orm";
import type { Database } from "../platform/database.ts";
import { AgwException } from "../platform/errors.ts";
import type { PromptKind, QuickPrompt, QuickPromptUpdate } from "./contracts.ts";
import { promptLists } from "./tables.ts";

/** No user has this id: theirs are digits. */
const systemOwner = "system";

interface List {
  version: number | null;
  items: QuickPrompt[];
}

export async function readLists(
  database: Database,
  userId: string,
): Promise<Record<PromptKind, List>> {
  const rows = await database
    .select()
    .from(promptLists)
    .where(inArray(promptLists.ownerId, [systemOwner, userId]));

  const listOf = (kind: PromptKind, ownerId: string): List => {
    const { version = null, items = [] } = rows.find((row) => row.ownerId === ownerId) ?? {};

    return { version, items: items.map((item) => ({ ...item, kind })) };
  };

  return { system: listOf("system", systemOwner), user: listOf("user", userId) };
}

/** Refused unless the stored list has the version that the caller has read. */
export async function replaceList(
  database: Database,
  userId: string,
  kind: PromptKind,
  { version, items }: QuickPromptUpdate,
): Promise<void> {
  const ownerId = kind === "system" ? systemOwner : userId;

  const write =
    version == null
      ? database.insert(promptLists).values({ ownerId, version: 1, items }).onConflictDoNothing()
      : database
          .update(promptLists)
          .set({ version: version + 1, items })
          .where(and(eq(promptLists.ownerId, ownerId), eq(promptLists.version, version)));
  const saved = await write.returning();

  if (saved.length === 0) {
    throw new AgwException("QuickPromptConflict", "The list has changed. Load it again.");
  }
}
