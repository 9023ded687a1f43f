import { z } from "zod";
import { found, owned } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import { now } from "../platform/time.ts";
import { projects } from "../projects/tables.ts";
import { ConversationParams, ProjectParams } from "./contracts.ts";
import { markForErasure, wakeJanitor } from "./erasure.ts";
import { findConversation, isSelected } from "./lookup.ts";
import { callConversation } from "./object.ts";
import { isFinal } from "./records.ts";
import { foldCase } from "./rows.ts";
import { conversations } from "./tables.ts";

const maxTitleLength = 200;

const renameConversation = route(
  {
    operationId: "renameConversation",
    method: "put",
    path: "/api/projects/{projectId}/conversations/{conversationId}/title",
    summary: "Rename a conversation",
    access: "run",
    params: ConversationParams,
    body: z
      .object({ title: z.string().trim().min(1, "must not be blank").max(maxTitleLength) })
      .meta({ example: { title: "Plans for the launch" } }),
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params, body }) => {
    const renamed = await database
      .update(conversations)
      .set({ title: body.title, foldedTitle: foldCase(body.title), updateTime: now() })
      .where(isSelected(caller.userId, params))
      .returning({ id: conversations.id });

    found(renamed, "conversation");
  },
);

const clearConversation = route(
  {
    operationId: "clearConversation",
    method: "delete",
    path: "/api/projects/{projectId}/conversations/{conversationId}/clear-records",
    summary: "Erase a conversation's messages, and keep its title and its usage",
    access: "run",
    params: ConversationParams,
    errors: ["ResourceNotFound", "ConversationSessionConflict"],
  },
  async ({ env, database, caller, params }) => {
    const { key } = await findConversation(database, caller, params);

    await callConversation(env, key, "clear");
  },
);

const deleteConversation = route(
  {
    operationId: "deleteConversation",
    method: "delete",
    path: "/api/projects/{projectId}/conversations/{conversationId}",
    summary: "Delete a conversation",
    description: "It is gone and its turn is stopped at once. Its data is erased moments later.",
    access: "run",
    params: ConversationParams,
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, caller: { userId: ownerId }, params }) => {
    const marked = await markForErasure(database, ownerId, params).returning({
      status: conversations.lastStatus,
    });
    const { status } = found(marked, "conversation");

    await wakeJanitor(env);
    if (status && !isFinal(status)) {
      await callConversation(env, { ownerId, conversationId: params.conversationId }, "interrupt");
    }
  },
);

const deleteConversations = route(
  {
    operationId: "deleteConversations",
    method: "delete",
    path: "/api/projects/{projectId}/conversations",
    summary: "Delete all conversations of a project",
    description: "They are gone at once. Then their turns are stopped and their data is erased.",
    access: "run",
    params: ProjectParams,
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, caller: { userId }, params }) => {
    const [project] = await database.batch([
      database
        .select({ id: projects.id })
        .from(projects)
        .where(owned(projects, userId, params.projectId)),
      markForErasure(database, userId, params),
    ]);

    found(project, "project");
    await wakeJanitor(env);
  },
);

export const changeRoutes = [
  renameConversation,
  clearConversation,
  deleteConversation,
  deleteConversations,
];
