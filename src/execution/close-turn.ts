// How a turn ends: what it leaves open is closed, its index rows are updated, and its finish stored.

import { type FinalStatus, isFinal, ofType, type StoredRecord } from "../conversations/records.ts";
import { addUsage } from "../conversations/usage.ts";
import type { AgwException } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { now, within } from "../platform/time.ts";
import { callsOf } from "../usage/calls.ts";
import { toTurnReport } from "../usage/turn-report.ts";
import { messagesOf } from "./history.ts";
import type { Host } from "./host.ts";
import { closeOpenEnds, countSteps } from "./open-ends.ts";
import type { Turn } from "./storage/store.ts";
import type { TurnLog } from "./storage/turn-log.ts";
import type { Surroundings } from "./surroundings.ts";

const endJobsPatienceMs = 5000;

/** An open turn whose engine has been stopped. */
interface HaltedTurn {
  turn: Turn;
  log: TurnLog;
  records(): StoredRecord[];
  append(...records: StoredRecord[]): void;
  update(change: Partial<Turn>): void;
}

/** Does nothing to a turn that is over. */
export async function closeTurn(
  { host, store, watchdog }: Surroundings,
  open: HaltedTurn,
  status: FinalStatus,
  failure: AgwException | undefined,
): Promise<void> {
  if (isFinal(open.turn.status)) return;

  const errorCode = failure?.code;
  const error: StoredRecord[] = failure
    ? [{ type: "error", messageId: newId(), code: failure.code, text: failure.message }]
    : [];
  const closing = (): StoredRecord[] => [...closeOpenEnds(open.records(), status), ...error];

  const records = [...open.records(), ...closing()];
  const change = {
    ...countsOf(open.turn, records),
    status,
    finishTime: now(),
    errorCode,
    errorMessage: failure?.message,
  };
  const finished = { ...open.turn, ...change };

  const [isIndexed] = await Promise.all([
    watchdog.indexAhead(finished, records),
    endJobs(host, finished, records),
  ]);

  // The closing records are made anew, since a steer may have arrived meanwhile.
  const { stepCount } = change;
  open.append(...closing(), { type: "finished", messageId: newId(), status, stepCount, errorCode });
  open.update({ ...change, lastPage: open.log.lastPage });

  const usage = ofType(records, "usage").map((record) => record.usage);
  store.updateState({ usage: usage.reduce(addUsage, store.state.usage) });
  if (!isIndexed) watchdog.oweIndex();

  report(host, finished, records);
}

export function countsOf(
  turn: Turn,
  records: StoredRecord[],
): Pick<Turn, "messageCount" | "stepCount"> {
  return { messageCount: messagesOf(turn, records).length, stepCount: countSteps(records) };
}

/** Before the finish is stored, so that no crash leaves an agent at work for a turn that is over. */
async function endJobs(host: Host, turn: Turn, records: StoredRecord[]): Promise<void> {
  const jobs = ofType(records, "job");
  if (jobs.length === 0) return;

  await within(endJobsPatienceMs, () => host.endJobs(jobs)).catch((error) =>
    host.log(turn.traceId).error("end-jobs-failed", error, { turnId: turn.id }),
  );
}

function report(host: Host, turn: Turn & { finishTime: string }, records: StoredRecord[]): void {
  const { userId: ownerId, credentialId } = turn.caller;
  const facts = { ...turn, ownerId, credentialId, conversationId: host.conversationId };

  host.log(turn.traceId).info("turn-finished", toTurnReport(facts, callsOf(records)));
}
