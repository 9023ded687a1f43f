import { and, eq, exists, getTableColumns, type SQL, sql } from "drizzle-orm";
import { agentKinds, refusalOf } from "../../agents/kinds.ts";
import { mayRunValues } from "../../agents/sharing.ts";
import { agents } from "../../agents/tables.ts";
import {
  authenticationRequired,
  credentialById,
  selectCredential,
} from "../../auth/credentials.ts";
import { checkRow, conversationRow } from "../../conversations/access.ts";
import { suspectAfterMs, wakeJanitor } from "../../conversations/erasure.ts";
import { summarize } from "../../conversations/input.ts";
import type { ConversationKey, StartRequest } from "../../conversations/object.ts";
import {
  foldCase,
  isConversation,
  isNotDeleted,
  keyPlaceholders,
  noProject,
} from "../../conversations/rows.ts";
import { conversations, turns } from "../../conversations/tables.ts";
import { checkChain } from "../../platform/call-chain.ts";
import { precompile } from "../../platform/database.ts";
import { notFound } from "../../platform/errors.ts";
import type { Services } from "../../platform/services.ts";
import { now } from "../../platform/time.ts";
import { projects } from "../../projects/tables.ts";
import { createMeter } from "../../usage/meter.ts";
import { checkStart, keyOfCredential, mayStart, standingRow } from "../../usage/standing.ts";
import type { Admission } from "../host.ts";
import type { Turn } from "../storage/store.ts";
import { assemble } from "./assemble.ts";
import { definitionQueries, isTheAgent, isTheProject } from "./definition.ts";

const value = (name: string): SQL.Aliased => sql`${sql.placeholder(name)}`.as(name);
const constant = (text: string): SQL.Aliased => sql.raw(text).as("constant");

const isRunnableKind = sql`${agents.externalAgentKind} in (
  select value from json_each(${sql.placeholder("runnableKinds")})
)`;

/** Writes only if all is in order. The other queries of the batch then tell what was not. */
const indexConversation = precompile((database) => {
  const runnableAgent = database
    .select({ id: agents.id })
    .from(agents)
    .where(and(isTheAgent, eq(agents.enable, true), isRunnableKind));

  const row = database
    .select({
      ownerId: value("ownerId"),
      id: value("conversationId"),
      projectId: sql`coalesce(${sql.placeholder("listedIn")}, ${projects.id})`.as("projectId"),
      title: value("title"),
      foldedTitle: value("foldedTitle"),
      createTime: value("now"),
      updateTime: value("now"),
      lastTurnId: value("turnId"),
      lastStatus: constant("'running'"),
      errorMessage: constant("null"),
      turnCount: constant("1"),
      messageCount: constant("1"),
      deleteTime: constant("null"),
    })
    .from(projects)
    .where(and(isTheProject, exists(selectCredential(database)), exists(runnableAgent), mayStart));

  return database
    .insert(conversations)
    .select(row)
    .onConflictDoUpdate({
      target: [conversations.ownerId, conversations.id],
      set: {
        updateTime: sql`excluded.update_time`,
        lastTurnId: sql`excluded.last_turn_id`,
        lastStatus: "running",
        errorMessage: null,
        turnCount: sql`${conversations.turnCount} + 1`,
        messageCount: sql`${conversations.messageCount} + 1`,
      },
      setWhere: and(isNotDeleted, eq(conversations.projectId, sql`excluded.project_id`)),
    })
    .returning({ turnCount: conversations.turnCount });
});

/** Writes only if `indexConversation` just has. */
const indexTurn = precompile((database) => {
  const row = database
    .select({
      ownerId: conversations.ownerId,
      conversationId: conversations.id,
      id: value("turnId"),
      agentId: value("agentId"),
      credentialId: value("credentialId"),
      traceId: value("traceId"),
      status: constant("'running'"),
      startTime: value("now"),
      finishTime: constant("null"),
      errorCode: constant("null"),
      keyId: sql`coalesce(${keyOfCredential}, '')`.as("keyId"),
      calls: constant("'[]'"),
      contextId: value("contextId"),
      statusTime: value("now"),
    })
    .from(conversations)
    .where(
      and(
        isConversation(keyPlaceholders),
        eq(conversations.lastTurnId, sql.placeholder("turnId")),
        eq(conversations.updateTime, sql.placeholder("now")),
      ),
    );

  // A clear frees a turn's id, and leaves its row.
  const anew = Object.entries(getTableColumns(turns)).map(([field, { name }]) => [
    field,
    sql.raw(`excluded.${name}`),
  ]);

  return database
    .insert(turns)
    .select(row)
    .onConflictDoUpdate({
      target: [turns.ownerId, turns.conversationId, turns.id],
      set: Object.fromEntries(anew),
    });
});

/** From a command to the model's request, this is the only round trip to the database. */
export async function admit(
  services: Services,
  key: ConversationKey,
  request: StartRequest,
): Promise<Admission & { indexedTurns: number }> {
  const { caller, turnId, traceId, agentId, projectId, contextId, input, oneOff } = request;
  const runnableKinds = agentKinds.filter((kind) => !refusalOf(kind, request));
  checkChain(agentId, caller.calledBy);

  const title = summarize(input, 80) || "New Chat";
  const values = {
    ...key,
    ...mayRunValues(caller),
    turnId,
    traceId,
    agentId,
    credentialId: caller.credentialId,
    projectId: projectId ?? null,
    runnableKinds: JSON.stringify(runnableKinds.map(({ kind }) => kind)),
    listedIn: oneOff ? noProject : null,
    contextId: contextId ?? null,
    title,
    foldedTitle: foldCase(title),
    now: now(),
  };

  const [[credential], [row], [standing], [indexed], , ...definition] =
    await services.database.batch([
      credentialById(values),
      conversationRow(values),
      standingRow(values),
      indexConversation(values),
      indexTurn(values),
      ...definitionQueries(values),
    ]);

  if (!credential || !standing) throw authenticationRequired();
  checkRow(row, projectId);
  if (row?.projectId === noProject && !oneOff) throw notFound("conversation");

  const meter = createMeter(services, values, standing);
  const admission = assemble(services, request, definition, meter, oneOff?.brief);

  // A row that a crash has left as running must not take up one of the user's turns for long.
  if (standing.runningTurns >= standing.maxRunningTurns)
    await wakeJanitor(services.env, suspectAfterMs);
  checkStart(standing);
  if (!indexed) throw new Error("The index refused a turn that is in order.");

  return { ...admission, indexedTurns: indexed.turnCount };
}

/** A turn outlives the login that began it, so the caller is not checked again. */
export async function readmit(
  services: Services,
  key: ConversationKey,
  { id: turnId, traceId, caller, agentId, projectId, permissionMode }: Turn,
): Promise<Admission> {
  const values = {
    ...key,
    ...mayRunValues(caller),
    turnId,
    traceId,
    agentId,
    projectId,
    credentialId: caller.credentialId,
    now: now(),
  };

  const [[standing], ...definition] = await services.database.batch([
    standingRow(values),
    ...definitionQueries(values),
  ]);
  if (!standing) throw authenticationRequired();

  const meter = createMeter(services, values, standing);

  return assemble(services, { caller, permissionMode }, definition, meter);
}
