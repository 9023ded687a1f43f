import { styleText } from "node:util";
import { carryOut, lineOf } from "../configuration/applying.ts";
import { readConfiguration } from "../configuration/file.ts";
import { takeInventory } from "../configuration/inventory.ts";
import { type Change, type Plan, planOf } from "../configuration/plan.ts";
import { Cancelled, CommandError } from "../failure.ts";
import { connectWithKey } from "../gateway.ts";
import { canAsk } from "../terminal/streams.ts";
import { counted, oneLine } from "../terminal/text.ts";

export interface ApplyOptions {
  dryRun?: boolean;
  prune?: boolean;
  yes?: boolean;
}

export async function apply(path: string, options: ApplyOptions): Promise<void> {
  // Without `--`, npm keeps the option for itself, and a dry run would be a real one.
  const isDryRun = options.dryRun || "npm_config_dry_run" in process.env;

  const file = await readConfiguration(path);
  const client = await connectWithKey();
  const plan = planOf(file.configuration, await takeInventory(client), options.prune ?? false);
  if (plan.mistakes.length > 0) throw file.refusal(plan.mistakes);

  const steps = stepsOf(plan);
  const heading = steps.length > 0 ? `Plan for ${client.url}:` : `No changes for ${client.url}.`;
  console.log([heading, ...steps, ...notesOf(plan)].join("\n"));

  if (isDryRun) return console.log("This was a dry run.");
  if (steps.length > 0 && !options.yes) await requireConsent(options);

  await carryOut(client, plan, file, firstCtrlC());
  if (steps.length > 0) console.log(`Applied: ${summaryOf(plan)}.`);
}

/** The first Ctrl-C lets the saves that have begun finish. A second ends the command at once. */
function firstCtrlC(): AbortSignal {
  const stopper = new AbortController();
  process.once("SIGINT", () => stopper.abort(new Cancelled()));

  return stopper.signal;
}

/** A script may add and change. To take anything away, it has to say so twice. */
async function requireConsent({ prune }: ApplyOptions): Promise<void> {
  if (canAsk()) {
    const { confirm } = await import("../terminal/prompts.ts");
    if (!(await confirm("Apply this plan?"))) throw new CommandError("Nothing was changed.");
  } else if (prune) {
    throw new CommandError("Nothing was changed. Without a terminal, --prune needs --yes.");
  }
}

function isUpdate({ stored, comparison }: Change): boolean {
  return stored !== undefined && comparison.differences.length > 0;
}

function stepsOf({ changes, deletions }: Plan): string[] {
  const saves = changes
    .filter((change) => !change.stored || isUpdate(change))
    .flatMap((change) => [
      styleText(change.stored ? "yellow" : "green", lineOf(change)),
      ...change.comparison.differences.map((difference) => `    ${oneLine(difference)}`),
    ]);

  return [...saves, ...deletions.map((deletion) => styleText("red", lineOf(deletion)))];
}

function notesOf({ changes }: Plan): string[] {
  const resent = changes.flatMap(({ comparison }) => comparison.resent).length;
  const unset = new Set(changes.flatMap(({ comparison }) => comparison.unset));

  return [
    resent > 0 && `Sending ${counted(resent, "secret")} again: a stored one cannot be compared.`,
    unset.size > 0 && `Not set, so the stored values stay: ${[...unset].join(", ")}.`,
  ].flatMap((note) => (note ? styleText("dim", note) : []));
}

function summaryOf({ changes, deletions }: Plan): string {
  const created = changes.filter(({ stored }) => !stored).length;

  return `${created} created, ${changes.filter(isUpdate).length} changed, ${deletions.length} deleted`;
}
