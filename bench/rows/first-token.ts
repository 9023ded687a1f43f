import { setTimeout as sleep } from "node:timers/promises";
import { now } from "../harness/clock.ts";
import type { Model } from "../harness/model.ts";
import type { Stage } from "../harness/stage.ts";
import { interleave } from "../harness/statistics.ts";
import { runTurn, timeToFirstToken } from "../harness/turns.ts";
import type { Chat, Side } from "../sides/side.ts";
import { type Figure, less, type Row, startBoth, type Target, timesLess } from "./row.ts";

type Open = () => Promise<Chat>;
type Sampler = () => Promise<number>;

export const firstToken: Row = async (stage) => {
  const { model, size } = stage;
  const compare = await comparer(stage);

  return [
    ...(await compare("warm conversation", timesLess(1.5), async (open) => {
      const chat = await openAfter(model, open, 1);

      return () => timeTurn(model, chat, now());
    })),

    ...(await compare("new conversation", timesLess(1.5), async (open) => () => {
      return timeFirstTurn(model, open, now());
    })),

    ...(await compare(`turn ${size(200, 10)}`, timesLess(2), async (open) => {
      const chat = await openAfter(model, open, size(199, 9));

      return () => timeTurn(model, chat, now());
    })),
  ];
};

export const coldStart: Row = async (stage) => {
  const { model, size } = stage;
  const [gateway, peer] = await startBoth(stage);

  async function timeFrom(moment: "ready" | "spawn", side: Side, open: Open): Promise<number> {
    const spawnedAt = await side.workerd.restart();

    return timeFirstTurn(model, open, moment === "spawn" ? spawnedAt : now());
  }

  const measure = async (moment: "ready" | "spawn"): Promise<Pick<Figure, "ours" | "peer">> =>
    interleave(size(9, 1), {
      ours: () => timeFrom(moment, gateway, () => gateway.open()),
      peer: () => timeFrom(moment, peer, peer.openWithKey),
    });

  return [
    {
      measure: "First token after a cold start",
      unit: "ms",
      ...(await measure("ready")),
      target: less,
    },
    { measure: "The same, with workerd's own start", unit: "ms", ...(await measure("spawn")) },
  ];
};

/** Warms both sides, and gives a function that measures one case on us and both kinds of peer. */
async function comparer(
  stage: Stage,
): Promise<
  (name: string, target: Target, prepare: (open: Open) => Promise<Sampler>) => Promise<Figure[]>
> {
  const [gateway, peer] = await startBoth(stage);

  for (const open of [() => gateway.open(), peer.openWithKey]) {
    for (let count = 0; count < stage.size(20, 1); count++) {
      (await openAfter(stage.model, open, 3)).close();
    }
  }

  return async (name, target, prepare) => {
    const { ours, withQuery, without } = await interleave(stage.size(45, 3), {
      ours: await prepare(() => gateway.open()),
      withQuery: await prepare(peer.openWithKey),
      without: await prepare(() => peer.open()),
    });
    const figure = { measure: `Time added to the first token, ${name}`, unit: "ms", ours };

    return [
      { ...figure, peer: withQuery, target },
      { ...figure, peer: without, against: "the peer without its query" },
    ];
  };
}

/** A conversation that has had this many turns, each with an answer of 200 characters. */
async function openAfter(model: Model, open: Open, turns: number): Promise<Chat> {
  const chat = await open();

  for (let count = 0; count < turns; count++) {
    await runTurn(chat, model.script(50, { intervalMs: 0 }));
  }

  return chat;
}

/** Includes connecting, since that is when the peer creates its object. */
async function timeFirstTurn(model: Model, open: Open, start: number): Promise<number> {
  const chat = await open();

  return timeTurn(model, chat, start).finally(chat.close);
}

async function timeTurn(model: Model, chat: Chat, start: number): Promise<number> {
  const screen = await runTurn(chat, model.script(5));

  // What a server does after a turn must not run into the next sample.
  await sleep(30);

  return timeToFirstToken(model, screen, start);
}
