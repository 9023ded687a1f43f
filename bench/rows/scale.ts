import { timeOf } from "../harness/clock.ts";
import { readProbe } from "../harness/probe.ts";
import type { Stage } from "../harness/stage.ts";
import { interleave, type Medians, median } from "../harness/statistics.ts";
import { type Case, doubled, large, type Meter, measureWith, usual } from "../scale/case.ts";
import { loadCommand } from "../scale/command.ts";
import { loadLoads } from "../scale/loads.ts";
import { loadOperations } from "../scale/operations.ts";
import { type Site, startSite } from "../scale/site.ts";
import { atMostTimes, type Figure, type Row } from "./row.ts";

type Sites = Record<"ours" | "peer", Site>;

/** `ours` is at the large size, and `peer` at the usual one. */
interface Outcome {
  name: string;
  /** How many times larger the job is. */
  job: number;
  time: Medians<keyof Sites>;
  rows: Medians<keyof Sites>;
}

const against = "the usual size";

/** How many of the slowest, and of those that grew most, the summary names. */
const named = 2;

export const scale: Row = async (stage) => {
  const groups = {
    "the API": await loadOperations(),
    "the ways in": await loadLoads(),
    "the command": await loadCommand(),
  };
  const sites = {
    ours: await startSite(stage, stage.size(large, doubled), { hasProbe: true }),
    peer: await startSite(stage, usual, { hasProbe: true }),
  };
  const figures: Figure[] = [];

  for (const [group, cases] of Object.entries(groups)) {
    const outcomes: Outcome[] = [];
    for (const one of cases) outcomes.push(await compare(stage, sites, one));

    figures.push(...figuresOf(group, outcomes));
  }

  return figures;
};

async function compare({ size }: Stage, sites: Sites, one: Case): Promise<Outcome> {
  const { name, growsWith, isHeavy } = one;
  const { ours, peer } = sites;

  const sample = (rounds: number, meter: Meter): Promise<Medians<keyof Sites>> =>
    interleave(rounds, {
      ours: () => measureWith(meter, ours, one),
      peer: () => measureWith(meter, peer, one),
    });

  return {
    name,
    job: growsWith ? ours.size[growsWith] / peer.size[growsWith] : 1,
    // Counting comes first, and so warms both up.
    rows: await sample(isHeavy ? 1 : 3, rowsReadBy),
    time: await sample(size(isHeavy ? 3 : 7, 1), timeOf),
  };
}

/** In the objects and in D1 together. */
async function rowsReadBy(work: () => Promise<unknown>, { workerd }: Site): Promise<number> {
  await readProbe(workerd);
  await work();
  const { objectRowsRead, statements } = await readProbe(workerd);

  return statements.reduce((sum, { rowsRead }) => sum + rowsRead, objectRowsRead);
}

/** A summary, and as details the time and the rows of each case. */
function figuresOf(group: string, outcomes: Outcome[]): Figure[] {
  const details = outcomes.flatMap(detailsOf);

  // A summary of so few would be longer than they are.
  if (outcomes.length <= 2 * named) {
    return details.map((figure) => ({ ...figure, isDetail: figure.unit !== "ms" }));
  }

  const top = (words: string, rank: (outcome: Outcome) => number): Figure[] =>
    outcomes
      .toSorted((a, b) => rank(b) - rank(a))
      .slice(0, named)
      .map(({ name, time }) => ({ measure: `${words}: ${name}`, unit: "ms", ...time, against }));

  const middle: Figure = {
    measure: `The median of ${outcomes.length} cases of ${group}`,
    unit: "ms",
    ours: median(outcomes.map(({ time }) => time.ours)),
    peer: median(outcomes.map(({ time }) => time.peer)),
    against,
  };

  return [
    middle,
    ...top("Slowest", ({ time }) => time.ours),
    ...top("Grew most", ({ time }) => time.ours / time.peer),
    ...details,
  ];
}

function detailsOf({ name, job, time, rows }: Outcome): Figure[] {
  // Twice the job's growth leaves room for noise, and for work in the background.
  const common = { against, target: atMostTimes(Math.ceil(job) * 2), isDetail: true };

  return [
    { measure: name, unit: "ms", ...time, ...common },
    { measure: `${name}: rows read`, unit: "rows", ...rows, ...common },
  ];
}
