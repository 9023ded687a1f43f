// A conversation outside workerd, on a fake clock, whose host can crash at a chosen point.

import { Conversation } from "../../src/execution/conversation.ts";
import { tableNames, versionOf } from "../../src/execution/storage/sql.ts";
import { AgwException } from "../../src/platform/errors.ts";
import { createSql } from "../support/sql.ts";

// workerd has this, and Node 20 does not.
Map.groupBy ??= (items, keyOf) =>
  items.reduce(
    (map, item) => map.set(keyOf(item), [...(map.get(keyOf(item)) ?? []), item]),
    new Map(),
  );

export const delay = (milliseconds = 0) =>
  new Promise((resolve) => setTimeout(resolve, milliseconds));

const never = new Promise(() => {});

/**
 * `crashes` maps the number of a boundary to what becomes of the unconfirmed writes: "kept" or
 * "lost". A boundary is each point at which the conversation waits for something outside itself.
 * `engine(turn, boundary)` runs each turn. Its model and tools should await that function too.
 */
export function simulate(engine, crashes = new Map()) {
  const sql = createSql();
  const alarm = { written: undefined, confirmed: undefined };
  let life: { conversation; ended: Promise<void>; boundary(): Promise<void> } | undefined;

  const world = {
    boundaryCount: 0,
    crashCount: 0,
    /** The last turn, as the shared database knows it. */
    indexed: undefined,
    isDatabaseDown: false,
    /** How long each of the next index updates takes to reach the database. */
    updateDelays: [],
    /** Whether the conversation's own storage fails at that query. */
    refuses: (_query) => false,
    errors: [],
    hasAlarm: () => alarm.written !== undefined,
    isStored: () => versionOf(sql) > 0,
    close: sql.close,

    /** As a caller outside: gives `{result, ended}`, and asks again if a crash takes the answer. */
    async call(method, ...parameters) {
      while (true) {
        const { conversation, boundary, ended } = current();

        async function ask() {
          try {
            return { result: await conversation[method](...parameters), ended };
          } finally {
            // The platform holds an answer back until the writes before it are confirmed.
            await boundary();
            confirm();
          }
        }

        const outcome = await Promise.race([ask(), ended]);
        if (outcome) return outcome;
      }
    },

    /** Fires the alarm if it is due. As on the platform, one that a crash cuts off fires again. */
    async ringAlarm() {
      const due = alarm.confirmed;
      if (due === undefined || due > Date.now()) return;

      await world.call("watch").catch((error) => {
        if (!(error instanceof AgwException)) throw error;
      });
      if (alarm.written === due) alarm.written = alarm.confirmed = undefined;
    },
  };

  function confirm() {
    sql.confirm();
    alarm.confirmed = alarm.written;
  }

  function current() {
    life ??= startLife();

    return life;
  }

  function startLife() {
    let isAlive = true;
    let onEnd: () => void;
    const ended = new Promise<void>((resolve) => {
      onEnd = resolve;
    });

    async function boundary() {
      await delay();
      const fate = isAlive && crashes.get(world.boundaryCount++);

      if (fate) {
        if (fate === "kept") confirm();
        sql.takeBack();
        alarm.written = alarm.confirmed;
        [isAlive, life] = [false, undefined];
        world.crashCount++;
        onEnd();
      }
      if (!isAlive) await never;
    }

    /** A call to the shared database, which a crash may meet on its way there or back. */
    const remote =
      (work) =>
      async (...parameters) => {
        await boundary();
        confirm();
        if (world.isDatabaseDown) throw new AgwException("DatabaseUnavailable", "It is down.");

        const result = work(...parameters);
        await boundary();

        return result;
      };

    const admission = () => ({
      projectId: "project",
      agentName: "agent",
      producesResult: false,
      supportsSteer: true,
      engine: (turn) => engine(turn, boundary),
    });

    const conversation = new Conversation({
      conversationId: "conversation",
      sql: {
        run(query, ...parameters) {
          if (world.refuses(query)) throw new Error("The storage has failed.");

          // A timer of a life that has ended may still fire.
          return isAlive ? sql.run(query, ...parameters) : [];
        },
        durable: () => boundary().then(confirm),
      },
      setAlarm(time) {
        if (isAlive) alarm.written = time;
      },
      wipe: async () => tableNames.map((table) => sql.run(`drop table ${table}`)),
      ring: remote(() => {}),
      log: () => ({ info() {}, error: (_, error) => isAlive && world.errors.push(error) }),

      directory: {
        admit: remote(({ turnId }) => {
          const number = (world.indexed?.number ?? 0) + 1;
          world.indexed = { id: turnId, number, status: "running" };

          return { ...admission(), indexedTurns: number };
        }),
        readmit: remote(admission),
        confirm: remote(() => {}),
        markRunning: remote(() => {
          world.indexed = { ...world.indexed, status: "running" };
        }),
        dropStrays: remote(() => {}),
        async update({ lastTurn }) {
          if (world.updateDelays.length > 0) await delay(world.updateDelays.shift());

          await remote(() => {
            world.indexed = lastTurn;
          })();
        },
      },
    });

    return { conversation, boundary, ended };
  }

  return world;
}
