import type { BilledModel, StoredRecord } from "../conversations/records.ts";
import { AgwException } from "../platform/errors.ts";
import type { Services } from "../platform/services.ts";
import { now, within } from "../platform/time.ts";
import { writeThenRead } from "../platform/writes.ts";
import { callsOf, isPriced } from "./calls.ts";
import type { ModelCall } from "./contracts.ts";
import { settlement, type TurnKey } from "./ledger.ts";
import { checkBudgets, type Standing, standingRow } from "./standing.ts";

/** How long a call waits for the database before it goes by the last known standing. */
const patienceMs = 2000;

/** Without a budget no decision depends on a charge, so a turn writes one only this often. */
const progressIntervalMs = 30_000;

/** Awaited before each call to a model, with the turn's records. Throws to refuse the call. */
export type Meter = (records: readonly StoredRecord[], model: BilledModel) => Promise<void>;

/** `admitted` is from the batch that admitted the turn, and serves for its first call. */
export function createMeter(
  { database, log }: Pick<Services, "database" | "log">,
  turn: TurnKey & { credentialId: string },
  admitted: Standing,
): Meter {
  let standing = admitted;
  let chargedAt = Date.now();

  function uncharged(calls: ModelCall[]): ModelCall[] {
    const charged = new Set(standing.chargedCallIds);

    return calls.filter(({ id }) => !charged.has(id));
  }

  async function refresh(calls: ModelCall[]): Promise<Standing> {
    // Under a budget, the user's other turns must see each call as soon as it has ended.
    const isDue = standing.budgets.length > 0 || Date.now() - chargedAt >= progressIntervalMs;
    const writes = isDue && calls.length > 0 ? settlement(turn, calls) : [];
    if (writes.length > 0) chargedAt = Date.now();

    const [current] = await writeThenRead(database, writes, [standingRow({ ...turn, now: now() })]);

    return current[0] ?? standing;
  }

  return async (records, model) => {
    const calls = callsOf(records);

    if (calls.length > 0) {
      try {
        standing = await within(patienceMs, () => refresh(uncharged(calls)));
      } catch (error) {
        log.error("budget-check-deferred", error, { turnId: turn.turnId });
      }
    }

    checkBudgets(standing.budgets, uncharged(calls));

    if (!isPriced(model) && standing.budgets.some(({ monthlyCost }) => monthlyCost !== null)) {
      throw new AgwException(
        "ModelNotPriced",
        "You have a cost budget, and this agent's model has no price. Its owner can set one.",
      );
    }
  };
}
