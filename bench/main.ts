import { writeFile } from "node:fs/promises";
import { Argument, Command, Option } from "commander";
import { chartOf } from "./chart.ts";
import { timeOf } from "./harness/clock.ts";
import { openStage, type Stage } from "./harness/stage.ts";
import { profile } from "./profile.ts";
import { formatResults, type Result, resultOf } from "./report.ts";
import { capacity } from "./rows/capacity.ts";
import { catchUp } from "./rows/catch-up.ts";
import { cpu } from "./rows/cpu.ts";
import { crash } from "./rows/crash.ts";
import { delay } from "./rows/delay.ts";
import { coldStart, firstToken } from "./rows/first-token.ts";
import { memory } from "./rows/memory.ts";
import { roundTrips } from "./rows/round-trips.ts";
import type { Row } from "./rows/row.ts";
import { scale } from "./rows/scale.ts";
import { throughput } from "./rows/throughput.ts";
import { writes } from "./rows/writes.ts";

const rows: Record<string, Row> = {
  cpu,
  capacity,
  "first-token": firstToken,
  "catch-up": catchUp,
  writes,
  "cold-start": coldStart,
  crash,
  delay,
  "round-trips": roundTrips,
  throughput,
  scale,
  memory,
};

const program = new Command("npm run bench --")
  .description("Measures agw-edge beside Cloudflare's Agents SDK. See docs/performance.md.")
  .addArgument(new Argument("[rows...]", "the rows to run, or all").choices(Object.keys(rows)))
  .option("--json", "print JSON in place of a Markdown table")
  .option("--all", "print every case of the rows scale and memory")
  .option("--chart <file>", "also draw the ratios to the peer, as SVG")
  .option("--quick", "a smoke run: small loads and single samples")
  .addOption(new Option("--profile", "profile our Worker while it streams").conflicts("json"))
  .parse();

const options = program.opts<{
  json?: true;
  all?: true;
  chart?: string;
  quick?: true;
  profile?: true;
}>();
if (options.profile && program.args.length > 0) program.error("error: --profile takes no rows");

const stage = await openStage(options.quick ?? false);

try {
  if (options.profile) {
    console.log(await profile(stage));
  } else {
    const results = await runRows(stage, program.args);
    const shown = results.filter(({ isDetail, met }) => options.all || !isDetail || met === false);

    console.log(options.json ? JSON.stringify(results, null, 2) : formatResults(shown));
    if (options.chart) await writeFile(options.chart, chartOf(results));
  }

  if (options.quick) console.error("\nThis was a smoke run: its figures are not to be quoted.");
} finally {
  await stage.close();
}

// A row that has failed may have left turns waiting.
process.exit();

/** A row that fails sets the exit code, and the others still run. */
async function runRows(stage: Stage, chosen: string[]): Promise<Result[]> {
  const results: Result[] = [];

  for (const [name, row] of Object.entries(rows)) {
    if (chosen.length > 0 && !chosen.includes(name)) continue;

    try {
      const elapsed = await timeOf(async () => {
        results.push(...(await row(stage)).map((figure) => resultOf(name, figure)));
      });
      console.error(`${name} took ${Math.round(elapsed / 1000)} s`);
    } catch (error) {
      console.error(`${name} failed:`, error);
      process.exitCode = 1;
    }

    await stage.clear();
  }

  return results;
}
