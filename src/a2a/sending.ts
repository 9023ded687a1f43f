// What a message does: it starts a task, answers one that waits, or steers one that runs.

import { type Message, Role, type SendMessageRequest } from "@a2a-js/sdk";
import { PushNotificationNotSupportedError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { and, eq, sql } from "drizzle-orm";
import { v5 as idFrom } from "uuid";
import { findRunnable } from "../agents/runnable.ts";
import { conversationIdOf } from "../conversations/context-id.ts";
import { textIn } from "../conversations/input.ts";
import type { Interaction } from "../conversations/interactions.ts";
import { callConversation, type Following } from "../conversations/object.ts";
import { isFinal } from "../conversations/records.ts";
import { precompile } from "../platform/database.ts";
import { AgwException, findException } from "../platform/errors.ts";
import { invalidField } from "../platform/fields.ts";
import { newId } from "../platform/ids.ts";
import { maxSmallBytes } from "../platform/room.ts";
import { a2aProjectName } from "../projects/built-in.ts";
import { projects } from "../projects/tables.ts";
import { toInput } from "./input.ts";
import { answerInWords, answersIn } from "./requests.ts";
import { compact, type TaskAddress, TaskView } from "./task-view.ts";
import { type Call, findTask, keyOf, readTask } from "./tasks.ts";

export interface Sent {
  view: TaskView;
  /** For a new task: its stream, from the start. */
  following?: Following;
  configuration?: SendMessageRequest["configuration"];
}

const a2aProject = precompile((database) =>
  database
    .select({ id: projects.id })
    .from(projects)
    .where(and(eq(projects.ownerId, sql.placeholder("userId")), eq(projects.name, a2aProjectName))),
);

export async function send(
  call: Call,
  { message, configuration }: SendMessageRequest,
): Promise<Sent> {
  if (!message) throw invalidField("message", "is required");
  if (!message.messageId) throw invalidField("message.messageId", "is required");
  if (message.role !== Role.ROLE_USER) throw invalidField("message.role", "must be the user's");
  if (configuration?.taskPushNotificationConfig) throw new PushNotificationNotSupportedError();

  return {
    ...(await (message.taskId ? goOn(call, message) : start(call, message))),
    configuration,
  };
}

async function start({ services, caller, name }: Call, message: Message): Promise<Sent> {
  const { database, env, log } = services;
  const [agent, [[project]]] = await Promise.all([
    findRunnable(database, caller, name),
    database.batch([a2aProject({ userId: caller.userId })]),
  ]);

  const input = await toInput(services, message);
  const contextId = message.contextId.trim() || compact(newId());
  const key = { ownerId: caller.userId, conversationId: conversationIdOf(contextId) };

  const following = await callConversation(env, key, "start", {
    caller,
    contextId,
    input,
    turnId: newId(),
    traceId: log.traceId,
    agentId: agent.id,
    projectId: project?.id,
    permissionMode: null,
  }).catch((error) => {
    throw findException(error)?.kind === "ExecutionBusy" ? contextBusy() : error;
  });

  const { turn } = following;
  const view = new TaskView(
    { ...key, contextId, turnId: turn.id, projectId: turn.projectId },
    turn,
  );

  // The view is in memory for as long as the turn runs.
  if (textIn(input).length <= maxSmallBytes) view.take([{ type: "input", ...input }]);

  return { view, following };
}

async function goOn(call: Call, message: Message): Promise<Sent> {
  const address = await findTask(call, message.taskId);
  const contextId = message.contextId.trim();

  if (contextId && conversationIdOf(contextId) !== address.conversationId) {
    throw invalidField("message.contextId", "is not the context of that task");
  }

  const { status, pending } = await readTask(call, address);
  if (isFinal(status)) {
    throw new UnsupportedOperationError(
      "That task has ended. To go on, send its contextId without a taskId.",
    );
  }

  await deliver(call, address, message, pending[0]);

  return { view: await readTask(call, address) };
}

/** Data parts name the requests that they answer. Words answer the first one, or else steer. */
async function deliver(
  call: Call,
  address: TaskAddress,
  message: Message,
  request: Interaction | undefined,
): Promise<void> {
  const { env } = call.services;
  const { scope } = call.caller;
  const { turnId } = address;
  const key = keyOf(call, address);
  const answers = answersIn(message);

  if (answers.length > 0) {
    for (const answer of answers) await callConversation(env, key, "answer", turnId, answer, scope);
  } else if (request) {
    // Words name no request, so a yes that is sent again must not pass for the next one.
    const id = idFrom(message.messageId.toWellFormed(), turnId);

    await callConversation(env, key, "answer", turnId, answerInWords(request, message), scope, id);
  } else {
    await callConversation(env, key, "steer", turnId, await toInput(call.services, message), scope);
  }
}

function contextBusy(): AgwException {
  return new AgwException(
    "ExecutionBusy",
    "That context has a task that has not ended. Send its taskId with the message, or cancel it.",
  );
}
