import type { Stage, StartOptions } from "../harness/stage.ts";
import { type Gateway, startGateway } from "../sides/gateway.ts";
import { type Peer, startPeer } from "../sides/peer.ts";

/** One experiment. It may give several figures. */
export type Row = (stage: Stage) => Promise<Figure[]>;

export interface Figure {
  measure: string;
  unit: string;
  ours: number;
  /** The figure to compare with: the peer's, unless `against` names something else. */
  peer?: number;
  against?: string;
  higherIsBetter?: boolean;
  target?: Target;
  /** Left out of the table, unless it misses its target or `--all` asks for it. */
  isDetail?: boolean;
}

export interface Target {
  text: string;
  /** The least ratio that meets it, given the figure to compare with. */
  leastRatio(peer: number): number;
  isMet(ours: number, peer: number): boolean;
}

export const less: Target = {
  text: "less",
  leastRatio: () => 1,
  isMet: (ours, peer) => ours < peer,
};

export function timesLess(factor: number): Target {
  return {
    text: `${factor}x less`,
    leastRatio: () => factor,
    isMet: (ours, peer) => ours * factor <= peer,
  };
}

export function atLeastTimes(factor: number): Target {
  return {
    text: `at least ${factor}x`,
    leastRatio: () => factor,
    isMet: (ours, peer) => ours > 0 && ours >= peer * factor,
  };
}

export function atMostTimes(factor: number): Target {
  return {
    text: `at most ${factor}x`,
    leastRatio: () => 1 / factor,
    isMet: (ours, peer) => ours <= peer * factor,
  };
}

export function atMost(limit: number): Target {
  return {
    text: limit === 0 ? "0" : `at most ${limit}`,
    leastRatio: (peer) => peer / limit,
    isMet: (ours) => ours <= limit,
  };
}

export function startBoth(stage: Stage, options?: StartOptions): Promise<[Gateway, Peer]> {
  return Promise.all([startGateway(stage, options), startPeer(stage, options)]);
}
