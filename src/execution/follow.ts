import type { Update } from "../conversations/object.ts";
import {
  isEvent,
  type RecordOf,
  type StoredRecord,
  type TurnStatus,
} from "../conversations/records.ts";
import { pendingInteractions } from "./open-ends.ts";
import { bulkOf, loadBulk } from "./storage/bulk.ts";
import type { Sql } from "./storage/sql.ts";
import type { TurnLog } from "./storage/turn-log.ts";

/** A turn as its followers see it. */
export interface Feed {
  log: TurnLog;
  status(): TurnStatus;
  /** Resolves at the next change of the log or the status. */
  changed(): Promise<void>;
}

/**
 * Replay and live are one path: read what the log has after the cursor, or wait until it has more.
 * A follower holds only its cursor, so a slow or dead one costs the turn nothing.
 */
export async function* follow(
  sql: Sql,
  feed: Feed,
  from: number,
  onWaiting: () => void,
): AsyncGenerator<Update> {
  for (let cursor = from; ; ) {
    const stored = upToFirstBulky(feed.log.eventsAfter(cursor));
    const status = feed.status();

    if (stored.length === 0 && status === "running") {
      await feed.changed();
      continue;
    }

    cursor += stored.length;
    const events = withSettled(feed.log, stored)
      .map((event) => loadBulk(sql, event))
      .filter(isEvent);
    const end = cursor >= feed.log.lastSequence && status !== "running" ? status : undefined;
    if (end === "waiting") onWaiting();

    // Log, then push: nobody sees what a crash could still take back.
    await sql.durable();
    yield { events, end };
    if (end) return;
  }
}

/** An update is in memory as a whole, so it has the files or the long result of only one event. */
function upToFirstBulky(events: StoredRecord[]): StoredRecord[] {
  const index = events.findIndex((event) => bulkOf(event) > 0);

  return index === -1 ? events : events.slice(0, index + 1);
}

/** The unanswered requests that a follower at this cursor will not be sent again. */
export function pendingUpTo(log: TurnLog, cursor: number): RecordOf<"interaction">[] {
  const pending = cursor > 0 ? pendingInteractions(log.records()) : [];
  const ahead = new Set<string>();

  for (let at = cursor; pending.length > 0 && at < log.lastSequence; ) {
    const events = log.eventsAfter(at);

    for (const { messageId } of events) ahead.add(messageId);
    at += events.length;
  }

  return pending.filter(({ messageId }) => !ahead.has(messageId));
}

/** A replayed request keeps its number, but must not be asked again once it is answered. */
function withSettled(log: TurnLog, events: StoredRecord[]): StoredRecord[] {
  if (!events.some(({ type }) => type === "interaction")) return events;
  const pending = new Set(pendingInteractions(log.records()).map(({ messageId }) => messageId));

  return events.map((event) =>
    event.type === "interaction" ? { ...event, isSettled: !pending.has(event.messageId) } : event,
  );
}
