import { z } from "zod";
import { Timestamp } from "../platform/audit.ts";
import { notFound } from "../platform/errors.ts";
import { Id } from "../platform/ids.ts";
import { route } from "../platform/route.ts";
import { ConversationParams } from "./contracts.ts";
import { findConversation } from "./lookup.ts";
import { callConversation } from "./object.ts";

const getImage = route(
  {
    operationId: "getConversationImage",
    method: "get",
    path: "/api/projects/conversation-image",
    summary: "Get an image that a message names by a local path",
    description: "Always null: the server has no disk, and attachments are in their messages.",
    access: "run",
    query: ConversationParams.extend({ messageId: z.string(), path: z.string() }),
    data: z.object({ dataUri: z.null() }),
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, query }) => {
    await findConversation(database, caller, query);

    return { dataUri: null };
  },
);

const listProviderSessions = route(
  {
    operationId: "listProviderSessions",
    method: "get",
    path: "/api/projects/conversations/provider-sessions",
    summary: "List the sessions that External agents hold for a conversation",
    description: "One for each agent on a runner that has had a turn in it.",
    access: "run",
    query: ConversationParams,
    data: z.array(
      z.object({
        id: Id.describe("The `bindingId` by which to retire it."),
        agentId: Id,
        externalAgentName: z.string(),
        providerSessionId: z.string().describe("The agent's own id for it."),
        isActive: z.literal(true),
        createTime: Timestamp,
        updateTime: z.null(),
      }),
    ),
    errors: ["ResourceNotFound"],
  },
  async ({ database, env, caller, query }) => {
    const { key } = await findConversation(database, caller, query);
    const sessions = await callConversation(env, key, "sessions");

    return sessions.map(({ bindingId, agentId, agentName, id, createTime }) => ({
      id: bindingId,
      agentId,
      externalAgentName: agentName,
      providerSessionId: id,
      isActive: true as const,
      createTime,
      updateTime: null,
    }));
  },
);

const archiveProviderSession = route(
  {
    operationId: "archiveProviderSession",
    method: "post",
    path: "/api/projects/conversations/provider-sessions/archive",
    summary: "Retire an External agent's session",
    description:
      "The agent's next turn begins a new one, and so knows nothing of the earlier turns.",
    access: "run",
    body: ConversationParams.extend({ bindingId: Id }).meta({
      example: {
        projectId: "11111111-1111-1111-1111-000000000001",
        conversationId: "019b7a3e-5c1d-7e2f-8a4b-6c8d0e1f2a3b",
        bindingId: "019b7a3e-5c1d-7e2f-8a4b-6c8d0e1f2a3c",
      },
    }),
    errors: ["ResourceNotFound", "ConversationSessionConflict"],
  },
  async ({ database, env, caller, body }) => {
    const { key } = await findConversation(database, caller, body);
    const hasEnded = await callConversation(env, key, "endSession", body.bindingId);

    if (!hasEnded) throw notFound("session");
  },
);

export const codingAgentRoutes = [getImage, listProviderSessions, archiveProviderSession];
