// A task is a turn that was started over A2A. The index finds it, and its conversation tells the rest.

import { TaskNotFoundError } from "@a2a-js/sdk/errors";
import { and, eq, isNotNull, type SQL, sql } from "drizzle-orm";
import type { Admitted } from "../auth/identify.ts";
import { type ConversationKey, callConversation } from "../conversations/object.ts";
import { isNotDeleted } from "../conversations/rows.ts";
import { conversations, turns } from "../conversations/tables.ts";
import { type Database, precompile } from "../platform/database.ts";
import { guidIn } from "../platform/ids.ts";
import { type TaskAddress, TaskView } from "./task-view.ts";

const messagesPerRead = 1000;

/** One JSON-RPC request. */
export interface Call extends Admitted {
  /** Of the agent in the address. */
  name: string;
  /** Aborted when the caller has gone. */
  signal: AbortSignal;
}

export const isInConversation = and(
  eq(conversations.ownerId, turns.ownerId),
  eq(conversations.id, turns.conversationId),
);

export const isTask = and(isNotNull(turns.contextId), isNotDeleted);

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
export function selectTasks(database: Database, which: SQL | undefined) {
  return database
    .select({
      turnId: turns.id,
      conversationId: turns.conversationId,
      contextId: sql<string>`${turns.contextId}`,
      projectId: conversations.projectId,
      status: turns.status,
      statusTime: turns.statusTime,
    })
    .from(turns)
    .innerJoin(conversations, isInConversation)
    .where(and(which, isTask));
}

const taskById = precompile((database) =>
  selectTasks(
    database,
    and(eq(turns.ownerId, sql.placeholder("ownerId")), eq(turns.id, sql.placeholder("turnId"))),
  ),
);

export function keyOf({ caller }: Call, { conversationId }: TaskAddress): ConversationKey {
  return { ownerId: caller.userId, conversationId };
}

export async function findTask({ services, caller }: Call, id: string): Promise<TaskAddress> {
  const values = { ownerId: caller.userId, turnId: guidIn(id) ?? "" };
  const [[row]] = await services.database.batch([taskById(values)]);
  if (!row) throw noSuchTask();

  return row;
}

/** The task as it is now. Following from its cursor goes on exactly where it ends. */
export async function readTask(call: Call, address: TaskAddress): Promise<TaskView> {
  const { turnId } = address;
  let view: TaskView | undefined;

  for (let cursor: number | undefined; ; ) {
    const page = await callConversation(call.services.env, keyOf(call, address), "messages", {
      turnId,
      cursor,
      direction: "newer",
      limit: messagesPerRead,
      omitsFiles: true,
      omitsTurnInputs: true,
    });

    const turn = page.turns[0]?.turn;
    if (!turn) throw noSuchTask();

    view ??= new TaskView(address, turn);
    view.take(page.messages.flatMap(({ records }) => records));
    cursor = page.messages.at(-1)?.number;

    if (!page.hasMore) {
      view.catchUp(turn, page.active?.turn.id === turnId ? page.active : undefined);
      return view;
    }
  }
}

function noSuchTask(): Error {
  return new TaskNotFoundError("You have no such task.");
}
