import { peakMemoryOf, tracingMemory } from "../harness/memory.ts";
import { type Case, doubled, large, measureWith } from "../scale/case.ts";
import { loadExtremes } from "../scale/extremes.ts";
import { loadLoads } from "../scale/loads.ts";
import { loadOperations } from "../scale/operations.ts";
import { type Site, startSite } from "../scale/site.ts";
import { atMost, type Figure, type Row } from "./row.ts";

/** What Cloudflare gives an isolate. Local workerd does not enforce it. */
const limitMB = 128;

/** How many of the highest peaks the summary names. */
const named = 5;

const idle: Case = { name: "at rest", run: (_, measure) => measure(async () => {}) };

/** Local workerd runs the Worker and all its objects in one isolate, which is the worst case. */
export const memory: Row = async (stage) => {
  const site = await startSite(stage, stage.size(large, doubled), tracingMemory);
  const cases = [...(await loadOperations()), ...(await loadLoads())];
  const figures: Figure[] = [];

  for (const one of [...cases.filter(({ growsWith }) => growsWith), ...(await loadExtremes())]) {
    figures.push(await peakOf(site, one));
  }

  const ranked = figures.toSorted((a, b) => b.ours - a.ours);

  return [
    await peakOf(site, idle),
    ...ranked.map((figure, place) => ({ ...figure, isDetail: place >= named })),
  ];
};

async function peakOf(site: Site, one: Case): Promise<Figure> {
  // Objects stay in memory for some seconds after their last call.
  await site.workerd.restart();
  const peak = await measureWith((work) => peakMemoryOf(site.workerd, work), site, one);

  return {
    measure: `Peak memory: ${one.name}`,
    unit: "MB",
    ours: peak / 1e6,
    target: atMost(limitMB),
  };
}
