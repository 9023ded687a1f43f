import { DurableObject } from "cloudflare:workers";
import { and, eq, inArray, isNotNull, isNull, lt, ne, or, type SQL, sql } from "drizzle-orm";
import type { BatchItem } from "drizzle-orm/batch";
import pLimit from "p-limit";
import type { Database } from "../platform/database.ts";
import type { Env } from "../platform/env.ts";
import { createLog } from "../platform/log.ts";
import { maxRequestsAtOnce } from "../platform/outbound.ts";
import { createServices, type Services } from "../platform/services.ts";
import { dropSnapshotsUpTo } from "../platform/sql/snapshots.ts";
import { now, timeIn } from "../platform/time.ts";
import { projects } from "../projects/tables.ts";
import { type JanitorObject, roundIntervalMs, suspectAfterMs } from "./erasure.ts";
import { type ConversationKey, callConversation } from "./object.ts";
import { isConversation, isNotDeleted, isOneOff } from "./rows.ts";
import { conversations, turns } from "./tables.ts";

const retryIntervalMs = 30_000;

const oneOffLifeMs = 24 * 60 * 60 * 1000;

/** A snapshot this old belongs to a backup that was killed, and may hold deleted records. */
const snapshotLifeMs = 24 * 60 * 60 * 1000;

/** Of each sort. Together they stay well within the 1,000 calls that an invocation may make. */
const conversationsPerRound = 100;

const keyColumns = { ownerId: conversations.ownerId, conversationId: conversations.id };

const isMarked = isNotNull(conversations.deleteTime);
const isRunning = sql`${conversations.lastStatus} = 'running'`;

/** The one object that erases deleted and expired conversations. */
export class Janitor extends DurableObject<Env> implements JanitorObject {
  async wake(withinMs: number): Promise<void> {
    const time = Date.now() + withinMs;
    const standing = await this.ctx.storage.getAlarm();

    if (standing === null || time < standing) await this.ctx.storage.setAlarm(time);
  }

  override async alarm(): Promise<void> {
    const log = createLog();

    const delay = await doRound(createServices(this.env, log)).catch((error) => {
      log.error("janitor-failed", error);
      return retryIntervalMs;
    });

    await this.wake(delay);
  }
}

/** Gives the time until the next round. */
async function doRound(services: Services): Promise<number> {
  const { database } = services;

  const longAgo = timeIn(-suspectAfterMs);

  const [, , running, idle, suspects] = await database.batch([
    markExpired(database),
    markOneOffs(database),
    // The plus keeps SQLite to the index of running conversations, which are few.
    someRunning(database, sql`+${conversations.deleteTime} is not null`),
    longestMarked(database),
    someRunning(database, lt(conversations.updateTime, longAgo)),
  ]);

  // Running turns come first, as they cost money.
  const marked = [...running, ...idle];
  const [failed, ...alsoFailed] = (await callEach(services, marked, "erase")).map((key) =>
    moveToBack(database, key),
  );

  if (failed) await database.batch([failed, ...alsoFailed]);
  await callEach(services, suspects, "reconcile");
  await dropSnapshotsUpTo(services.driver, Date.now() - snapshotLifeMs);

  if (failed) return retryIntervalMs;
  return marked.length >= conversationsPerRound ? 0 : roundIntervalMs;
}

/** Chosen at random, so that those whose call keeps failing do not block the rest. */
// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
function someRunning(database: Database, condition: SQL) {
  return database
    .select(keyColumns)
    .from(conversations)
    .where(and(isRunning, condition))
    .orderBy(sql`random()`)
    .limit(conversationsPerRound);
}

// biome-ignore lint/nursery/useExplicitReturnType: only drizzle can spell a query's type
function longestMarked(database: Database) {
  return database
    .select(keyColumns)
    .from(conversations)
    .where(and(isMarked, sql`${conversations.lastStatus} is not 'running'`))
    .orderBy(conversations.deleteTime)
    .limit(conversationsPerRound);
}

/** So that conversations whose erasure fails do not block the rest. */
function moveToBack(database: Database, key: ConversationKey): BatchItem<"sqlite"> {
  return database
    .update(conversations)
    .set({ deleteTime: now() })
    .where(and(isConversation(key), isMarked));
}

function markExpired(database: Database): BatchItem<"sqlite"> {
  const cutoff = sql`strftime('%Y-%m-%dT%H:%M:%fZ', ${now()}, -${projects.retentionDays} || ' days')`;

  const expired = database
    .select({ rowid: sql`${conversations}.rowid` })
    .from(projects)
    .crossJoin(conversations)
    .where(
      and(
        isNotNull(projects.retentionDays),
        eq(conversations.ownerId, projects.ownerId),
        eq(conversations.projectId, projects.id),
        isNotDeleted,
        lt(conversations.updateTime, cutoff),
        or(isNull(conversations.lastStatus), ne(conversations.lastStatus, "running")),
      ),
    );

  return database
    .update(conversations)
    .set({ deleteTime: now() })
    .where(inArray(sql`rowid`, expired));
}

function markOneOffs(database: Database): BatchItem<"sqlite"> {
  const cutoff = timeIn(-oneOffLifeMs);

  const finishTime = database
    .select({ time: turns.finishTime })
    .from(turns)
    .where(
      and(eq(turns.ownerId, conversations.ownerId), eq(turns.conversationId, conversations.id)),
    );

  return database
    .update(conversations)
    .set({ deleteTime: now() })
    .where(
      and(isOneOff, isNotDeleted, lt(conversations.updateTime, cutoff), lt(finishTime, cutoff)),
    );
}

/** Gives the keys whose call has failed. */
async function callEach(
  { env, log }: Services,
  keys: ConversationKey[],
  method: "erase" | "reconcile",
): Promise<ConversationKey[]> {
  const failed: ConversationKey[] = [];

  await pLimit(maxRequestsAtOnce).map(keys, async (key) => {
    try {
      await callConversation(env, key, method);
    } catch (error) {
      log.error(`${method}-failed`, error, { ...key });
      failed.push(key);
    }
  });

  return failed;
}
