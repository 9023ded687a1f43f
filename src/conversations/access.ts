// Whether a caller may use a conversation that need not have a row yet.

import { sql } from "drizzle-orm";
import { authenticationRequired, credentialById } from "../auth/credentials.ts";
import type { Caller } from "../platform/caller.ts";
import { type Database, precompile } from "../platform/database.ts";
import { notFound } from "../platform/errors.ts";
import { owned } from "../platform/ownership.ts";
import { now } from "../platform/time.ts";
import { projects } from "../projects/tables.ts";

import { isConversation, keyPlaceholders } from "./rows.ts";
import { conversations } from "./tables.ts";

export const conversationRow = precompile((database) =>
  database
    .select({ projectId: conversations.projectId, deleteTime: conversations.deleteTime })
    .from(conversations)
    .where(isConversation(keyPlaceholders)),
);

const projectRow = precompile((database) =>
  database
    .select({ id: projects.id })
    .from(projects)
    .where(owned(projects, keyPlaceholders.ownerId, sql.placeholder("projectId"))),
);

/** A conversation without a row is a draft, which its first turn creates. */
export function checkRow(
  row: { projectId: string; deleteTime: string | null } | undefined,
  projectId: string | undefined,
): void {
  if (row?.deleteTime) throw notFound("conversation");
  if (row && projectId && row.projectId !== projectId) {
    throw notFound("conversation in this project");
  }
}

/** Throws unless the caller may still use the conversation, in that project if one is named. */
export async function confirmAccess(
  database: Database,
  caller: Caller,
  { conversationId = "", projectId }: { conversationId?: string; projectId?: string },
): Promise<void> {
  const values = {
    ...caller,
    ownerId: caller.userId,
    conversationId,
    projectId: projectId ?? "",
    now: now(),
  };

  const [[credential], [project], [row]] = await database.batch([
    credentialById(values),
    projectRow(values),
    conversationRow(values),
  ]);

  if (!credential) throw authenticationRequired();
  if (projectId && !project) throw notFound("project");
  checkRow(row, projectId);
}
