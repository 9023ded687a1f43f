import type { Site } from "./site.ts";

/** How much a gateway holds, and how much is asked of it at once. */
export interface Size {
  /** Agents, conversations and users. There are ten times as many turns and rows of usage. */
  records: number;
  /** Providers, models, projects, MCP servers, skills and keys. */
  settings: number;
  /** Of the long conversation. */
  turns: number;
  tools: number;
  /** Of one turn. */
  toolCalls: number;
  imageMiB: number;
  turnsAtOnce: number;
  idleSockets: number;
}

export const usual: Size = {
  records: 100,
  settings: 30,
  turns: 50,
  tools: 20,
  toolCalls: 10,
  imageMiB: 1,
  turnsAtOnce: 20,
  idleSockets: 200,
};

export const large: Size = {
  records: 10_000,
  settings: 1000,
  turns: 5000,
  tools: 200,
  toolCalls: 100,
  imageMiB: 10,
  turnsAtOnce: 200,
  idleSockets: 2000,
};

/** Stands in for the large size in a smoke run. */
export const doubled: Size = { ...usual, records: 200, settings: 60, turns: 100 };

type Measure = (work: () => Promise<unknown>) => Promise<void>;

/** One thing that a user does. */
export interface Case {
  name: string;
  /** What its job grows with. Without it, the job is the same at every size. */
  growsWith?: keyof Size;
  /** It takes seconds, so it is repeated less often. */
  isHeavy?: boolean;
  /** Prepares what it needs, and gives `measure` the part that counts. */
  run(site: Site, measure: Measure): Promise<void>;
}

export type Meter = (work: () => Promise<unknown>, site: Site) => Promise<number>;

/** Runs a case once, and gives the meter's reading of the part that counts. */
export async function measureWith(meter: Meter, site: Site, { name, run }: Case): Promise<number> {
  let reading = Number.NaN;

  await run(site, async (work) => {
    reading = await meter(work, site);
  }).catch((cause) => {
    throw new Error(`This case has failed: ${name}`, { cause });
  });

  return reading;
}
