import pMap from "p-map";
import { ApiError, type Client } from "../../client/index.ts";
import { Cancelled, CommandError, describeFailure } from "../failure.ts";
import { oneLine } from "../terminal/text.ts";
import type { ConfigurationFile, Mistake, Path } from "./file.ts";
import { takeInventory } from "./inventory.ts";
import { kinds } from "./kinds/index.ts";
import { type Kind, PartFailure } from "./kinds/kind.ts";
import type { Change, Deletion, Plan } from "./plan.ts";

function needsSaving({ stored, comparison }: Change): boolean {
  return !stored || comparison.differences.length > 0 || comparison.resent.length > 0;
}

/** How far a step of the plan has come, by the heading under which a failure lists it. */
const outcomes = {
  done: "Applied",
  part: "Applied in part",
  unknown: "Sent, but not known to be applied",
  none: "Not applied",
};

type Outcome = keyof typeof outcomes;

/**
 * The API has no transaction over several records. So this deletes last, stops at the first
 * failure or when `signal` aborts, and then tells what has become of each step.
 */
export async function carryOut(
  client: Client,
  { changes, deletions }: Plan,
  file: ConfigurationFile,
  signal: AbortSignal,
): Promise<void> {
  const saves = changes.filter(needsSaving);
  const steps = new Map<Change | Deletion, Outcome>(
    [...saves, ...deletions].map((step) => [step, "none"]),
  );

  async function track(step: Change | Deletion, work: Promise<unknown>): Promise<void> {
    try {
      await work;
      steps.set(step, "done");
    } catch (failure) {
      steps.set(step, outcomeOf(failure));
      throw failure;
    }
  }

  try {
    for (const kind of kinds) {
      const due = saves.filter((change) => change.kind === kind);
      if (due.length === 0) continue;

      // It has the ids of what the kinds before this one have made.
      const inventory = await takeInventory(client);

      async function save(change: Change): Promise<void> {
        signal.throwIfAborted();

        const { name, stored, comparison } = change;
        const saving = kind.save({ client, inventory, name, stored, entry: comparison.wanted });

        return track(change, saving).catch((failure) => {
          throw inTermsOf(file, change, failure);
        });
      }

      // Two providers may write to one model.
      await untilFailure(due, save, kind.section === "providers" ? 1 : 6);
    }

    for (const deletion of deletions) {
      signal.throwIfAborted();

      await track(deletion, deletion.run(client)).catch((cause) => {
        throw new CommandError(`Could not delete the ${deletion.label}.`, { cause });
      });
    }
  } catch (error) {
    const lines = [describeFailure(error), ...accountOf(steps), "Applying again does the rest."];
    const Failure = error instanceof Cancelled ? Cancelled : CommandError;

    throw new Failure(lines.join("\n"));
  }
}

/** A write may have been made although its answer was lost, or the database's was. */
function outcomeOf(failure: unknown): Outcome {
  if (failure instanceof PartFailure) return "part";

  return failure instanceof ApiError && ![500, 503].includes(failure.status) ? "none" : "unknown";
}

function accountOf(steps: Map<Change | Deletion, Outcome>): string[] {
  return Object.entries(outcomes).flatMap(([outcome, heading]) => {
    const lines = [...steps]
      .filter(([, reached]) => reached === outcome)
      .map(([step]) => `  ${lineOf(step)}`);

    return lines.length > 0 ? [`${heading}:`, ...lines] : [];
  });
}

/** A step as the plan shows it. */
export function lineOf(step: Change | Deletion): string {
  if ("label" in step) return oneLine(`- ${step.label}`);

  return oneLine(`${step.stored ? "~" : "+"} ${step.kind.noun} ${step.name}`);
}

/** Saves that have begun are finished: a new agent, for one, is disabled by a second request. */
async function untilFailure(
  changes: Change[],
  work: (change: Change) => Promise<void>,
  concurrency: number,
): Promise<void> {
  const failures: unknown[] = [];

  async function attempt(change: Change): Promise<void> {
    if (failures.length === 0) await work(change).catch((error) => failures.push(error));
  }

  await pMap(changes, attempt, { concurrency });
  if (failures.length > 0) throw failures[0];
}

function inTermsOf(file: ConfigurationFile, { kind, name }: Change, failure: unknown): unknown {
  const [error, part] =
    failure instanceof PartFailure ? [failure.cause, failure.path] : [failure, []];

  return error instanceof ApiError
    ? file.refusal(mistakesIn(error, kind, [kind.section, name, ...part]))
    : error;
}

/** The gateway's refusal, in the file's own terms. */
function mistakesIn({ errors, message }: ApiError, kind: Kind, path: Path): Mistake[] {
  const byField = Object.entries(errors).map(([place, [problem]]) => {
    const [field = "", ...rest] = place.split(/["[\].]+/).filter(Boolean);
    const renamed = kind.fieldNames[field];

    return {
      path: [...path, ...(renamed ? [renamed] : [field, ...rest])],
      problem: `${problem}.`,
    };
  });

  return byField.length > 0 ? byField : [{ path, problem: message }];
}
