import { and, sql } from "drizzle-orm";
import { z } from "zod";
import { requireAdministrator } from "../platform/caller.ts";
import { AgwException } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { type Route, route } from "../platform/route.ts";
import { roundIntervalMs, wakeJanitor } from "./erasure.ts";
import { findConversation } from "./lookup.ts";
import { callConversation, keyFromName } from "./object.ts";
import { isNotDeleted } from "./rows.ts";
import { conversations } from "./tables.ts";

const keysPerPage = 1000;
const jsonLines = "application/x-ndjson";

const Key = z.object({ ownerId: z.string().trim().min(1).max(64), conversationId: Id });

const listBackups = route(
  {
    operationId: "listConversationsForBackup",
    method: "get",
    path: "/api/backup/conversations",
    summary: "List every user's conversations, for a backup",
    access: "admin",
    query: z.object({
      after: z
        .string()
        .trim()
        .regex(/^[^/]{1,64}\/[\da-f-]{36}$/, "must be the `next` of a page")
        .optional(),
    }),
    data: z.object({ items: z.array(Key), next: z.string().nullable() }),
  },
  async ({ database, query }) => {
    const { ownerId, id } = conversations;
    const after = keyFromName(query.after ?? "");

    const rows = await database
      .select({ ownerId, conversationId: id })
      .from(conversations)
      .where(
        and(sql`(${ownerId}, ${id}) > (${after.ownerId}, ${after.conversationId})`, isNotDeleted),
      )
      .orderBy(ownerId, id)
      .limit(keysPerPage + 1);

    const last = rows.length > keysPerPage ? rows[keysPerPage - 1] : undefined;

    return {
      items: rows.slice(0, keysPerPage),
      next: last ? `${last.ownerId}/${last.conversationId}` : null,
    };
  },
);

const backUp = route(
  {
    operationId: "backUpConversation",
    method: "get",
    path: "/api/backup/conversation",
    summary: "Download all that one conversation has stored",
    access: "admin",
    query: Key,
    responses: {
      200: {
        description:
          "JSON lines. A whole backup ends with a line that holds `rowCount` and `checksum`.",
        content: { [jsonLines]: { schema: z.string() } },
      },
    },
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, log, caller, query }) => {
    const { key } = await findConversation(database, { userId: query.ownerId }, query);
    log.info("conversation-backed-up", { ...key, by: caller.userId });

    return new Response(await callConversation(env, key, "backUp"), {
      headers: { "content-type": jsonLines, "cache-control": "no-store" },
    });
  },
);

const restore = route(
  {
    operationId: "restoreConversation",
    method: "put",
    path: "/api/backup/conversation",
    summary: "Replace all that one conversation has stored with a backup",
    description:
      "The database must list the conversation, so restore that first. " +
      "A backup that is cut short, changed or of another conversation changes nothing. " +
      "It takes an administrator's login, never a key.",
    access: "login",
    query: Key,
    streamedBody: jsonLines,
    errors: ["AdministratorRequired", "ResourceNotFound", "ExecutionBusy"],
  },
  async ({ env, database, log, caller, query, context }) => {
    requireAdministrator(caller);

    const { key } = await findConversation(database, { userId: query.ownerId }, query);
    const { body } = context.req.raw;
    if (!body) throw new AgwException("InvalidParam", "The body must be a backup.");

    await callConversation(env, key, "restore", body);
    log.info("conversation-restored", { ...key, by: caller.userId });

    // A new deployment has no round of the janitor planned. An immediate one would drop the rows
    // of running conversations whose objects are still to be restored.
    await wakeJanitor(env, roundIntervalMs);
  },
);

export const backupRoutes: Route[] = [listBackups, backUp, restore];
