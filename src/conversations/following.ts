// Reading a turn from outside its conversation, across that object's restarts.

import type { Context } from "hono";
import { confirmCaller } from "../auth/credentials.ts";
import type { Caller } from "../platform/caller.ts";
import type { Database } from "../platform/database.ts";
import type { Env } from "../platform/env.ts";
import { findException } from "../platform/errors.ts";
import { fromJsonLines } from "../platform/json-lines.ts";
import type { AppEnv } from "../platform/route.ts";
import type { Services } from "../platform/services.ts";
import { isOutage } from "../platform/sql/drivers.ts";
import { sleep } from "../platform/time.ts";
import {
  type ConversationKey,
  callConversation,
  type Following,
  type FollowRequest,
  type Update,
} from "./object.ts";

/** A listener's access is checked again before an event if its last check is older than this. */
export const recheckAfterMs = 60_000;

/** How long that check waits for a database that is down. */
const outagePatienceMs = 5 * 60_000;

/** After these tries to reach the conversation again, the follower gives up. */
const retryDelaysMs = [0, 100, 500, 1000, 2000, 4000];

export interface Follower extends ConversationKey, FollowRequest {
  /** Ends the iteration, and not the turn. */
  signal: AbortSignal;
  /** What `start` or `follow` has just given for this cursor, if anything. */
  following?: Following;
}

/**
 * Every event above the cursor, once, until the turn is over or waits for a person. Each update
 * comes with the `Following` that it was read from.
 */
export async function* readTurn(
  env: Env,
  { signal, following: first, turnId, cursor, hub, ...key }: Follower,
): AsyncGenerator<[Update, Following]> {
  for (let failures = 0, given = first; !signal.aborted; given = undefined) {
    try {
      const following =
        given ?? (await callConversation(env, key, "follow", { turnId, cursor, hub }));

      for await (const update of fromJsonLines<Update>(following.updates, signal)) {
        cursor += update.events.length;
        failures = 0;

        yield [update, following];
        if (update.end) return;
      }
      throw new Error("The conversation's stream broke.");
    } catch (error) {
      if (signal.aborted) return;

      const delay = retryDelaysMs[failures++];
      if (findException(error) || delay === undefined) throw error;
      await sleep(delay, signal).catch(() => {});
    }
  }
}

/** `readTurn` for a request whose caller has just been checked. Throws if their access ends. */
export async function* followTurn(
  { env, database }: Services,
  caller: Caller,
  follower: Omit<Follower, "ownerId">,
): AsyncGenerator<Update> {
  let checkedAt = Date.now();

  for await (const [update] of readTurn(env, { ...follower, ownerId: caller.userId })) {
    if (Date.now() - checkedAt > recheckAfterMs) {
      await confirmListener(database, caller, follower.signal);
      checkedAt = Date.now();
    }

    yield update;
  }
}

/** An outage holds a listener's events back: it may not get them unchecked, and must not lose them. */
export async function confirmListener(
  database: Database,
  caller: Caller,
  signal: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + outagePatienceMs;

  for (let delay = 250; ; delay = Math.min(delay * 2, 5000)) {
    try {
      return await confirmCaller(database, caller);
    } catch (error) {
      if (!isOutage(error) || Date.now() >= deadline) throw error;

      await sleep(delay, signal).catch(() => Promise.reject(error));
    }
  }
}

/** For protocols whose client stops a turn by hanging up. */
export function stopOnAbort(
  { env, executionCtx }: Context<AppEnv>,
  signal: AbortSignal,
  key: ConversationKey,
  turnId: string,
): void {
  const stop = (): void => executionCtx.waitUntil(callConversation(env, key, "interrupt", turnId));

  if (signal.aborted) stop();
  else signal.addEventListener("abort", stop);
}
