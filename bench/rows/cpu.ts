import { readdir } from "node:fs/promises";
import { basename } from "node:path";
import type { Stage } from "../harness/stage.ts";
import { interleave } from "../harness/statistics.ts";
import { runTurns } from "../harness/turns.ts";
import type { Gateway } from "../sides/gateway.ts";
import type { Chat, Side } from "../sides/side.ts";
import { atMostTimes, type Figure, type Row, startBoth, timesLess } from "./row.ts";

/** Opens a new conversation through one way in. Each file of ways/ exports one as `open`. */
export type Way = (gateway: Gateway) => Promise<Chat>;

export const warmUp = { turns: 10, deltas: 100 };

export function streamingLoad({ size }: Stage): { turns: number; deltas: number } {
  return size({ turns: 20, deltas: 500 }, { turns: 4, deltas: 100 });
}

export const cpu: Row = async (stage) => {
  const [gateway, peer] = await startBoth(stage);
  const load = streamingLoad(stage);

  async function warmSampler(
    { workerd }: Side,
    open: () => Promise<Chat>,
  ): Promise<() => Promise<number>> {
    await runTurns(stage.model, open, warmUp);

    return async () => {
      const before = workerd.cpuTime();
      await runTurns(stage.model, open, load);

      return ((workerd.cpuTime() - before) * 1000) / (load.turns * load.deltas);
    };
  }

  const samplers: Record<string, () => Promise<number>> = {
    peer: await warmSampler(peer, () => peer.open()),
  };

  for (const [name, open] of await loadWays()) {
    samplers[name] = await warmSampler(gateway, () => open(gateway));
  }

  const { peer: peers, hub = Number.NaN, ...others } = await interleave(stage.size(5, 1), samplers);
  const measure = `CPU per delta, ${load.turns} turns at once`;

  return [
    { measure, unit: "µs", ours: hub, peer: peers, target: timesLess(4) },
    ...Object.entries(others).map(
      ([name, ours]): Figure => ({
        measure: `CPU per delta through ${name}`,
        unit: "µs",
        ours,
        peer: hub,
        against: "the hub",
        target: atMostTimes(1.25),
      }),
    ),
  ];
};

export async function loadWays(): Promise<[string, Way][]> {
  const folder = new URL("../ways/", import.meta.url);

  const loading = (await readdir(folder)).map(async (file): Promise<[string, Way]> => {
    const { open } = await import(new URL(file, folder).href);

    return [basename(file, ".ts"), open];
  });

  return Promise.all(loading);
}
