import { now, until } from "../harness/clock.ts";
import type { Stage } from "../harness/stage.ts";
import { interleave } from "../harness/statistics.ts";
import { beginTurn, checkAnswer, Screen } from "../harness/turns.ts";
import type { Side } from "../sides/side.ts";
import { type Row, startBoth, timesLess } from "./row.ts";

/** Times a new client, from its request or from connecting, until it has the whole text. */
type CatchUp = (from: "request" | "connecting") => Promise<number>;

export const catchUp: Row = async (stage) => {
  const deltas = stage.size(5000, 300);
  const [gateway, peer] = await startBoth(stage);
  const [ours, peers] = await Promise.all([
    fill(stage, gateway, deltas),
    fill(stage, peer, deltas),
  ]);

  // As in the other rows, both sides are warmed up first.
  await interleave(stage.size(20, 1), {
    ours: () => ours("request"),
    peer: () => peers("request"),
  });

  const [requested, connected] = [
    await interleave(stage.size(45, 1), {
      ours: () => ours("request"),
      peer: () => peers("request"),
    }),
    await interleave(stage.size(45, 1), {
      ours: () => ours("connecting"),
      peer: () => peers("connecting"),
    }),
  ];
  const measure = `Catch-up on ${deltas.toLocaleString("en")} deltas`;

  return [
    { measure, unit: "ms", ...requested, target: timesLess(10) },
    { measure: `${measure}, with connecting`, unit: "ms", ...connected },
  ];
};

/**
 * Streams a watched turn and leaves it running. This takes the model's real pace: we join deltas by
 * time, so a faster model would leave us fewer events to replay.
 */
async function fill({ model }: Stage, side: Side, deltas: number): Promise<CatchUp> {
  const script = model.script(deltas, { staysOpen: true });
  const first = await side.open();
  const live = beginTurn(first, script);

  await until(() => live.isFull);
  checkAnswer(live.text, script);
  first.close();

  return async (from) => {
    const connectingAt = now();
    const chat = await side.open(first.conversationId);
    const screen = new Screen(script);

    const requestedAt = now();
    await Promise.race([chat.follow(first.turnId, screen.show), until(() => screen.isFull)]);
    checkAnswer(screen.text, script);
    chat.close();

    return Number(screen.shownAt.at(-1)) - (from === "request" ? requestedAt : connectingAt);
  };
}
