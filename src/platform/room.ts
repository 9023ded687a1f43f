// An isolate has 128 MB for all its requests and objects, and a message takes about four times its
// size while it is handled. So large ones take turns, in the order of their arrival.

import { MiB } from "./bytes.ts";
import { AgwException } from "./errors.ts";
import { sleep } from "./time.ts";

/** Anything up to this size never waits. */
export const maxSmallBytes = 1 * MiB;

const roomBytes = 24 * MiB;

/** Of messages that are in memory already while they wait. */
const maxArrivedBytes = 32 * MiB;

/** workerd drops a cancelled request's work, `finally` included, so a claim also ends by itself. */
export const claimLifeMs = 15_000;

/** A request that only waits for another's promise counts as hung, so each has its own timer. */
const pollIntervalMs = 50;

interface Claim {
  bytes: number;
  hasArrived: boolean;
  endsAt: number;
}

/** Waits for room. Only the first large size counts. A message that `hasArrived` may be refused. */
export type ClaimRoom = (
  bytes: number,
  options?: { hasArrived?: boolean; signal?: AbortSignal },
) => Promise<void>;

/** Oldest first. */
const claims = new Set<Claim>();

/** The room that the work claims is free again when it ends. */
export async function withRoom<Value>(work: (claim: ClaimRoom) => Promise<Value>): Promise<Value> {
  let own: Claim | undefined;

  try {
    return await work(async (bytes, { hasArrived = false, signal } = {}) => {
      if (own || bytes <= maxSmallBytes) return;

      own = { bytes, hasArrived, endsAt: 0 };
      if (hasArrived) checkArrived(bytes);

      while (!renewAndFit(own)) await sleep(pollIntervalMs, signal);
    });
  } finally {
    if (own) claims.delete(own);
  }
}

/** Empties a message that has been handled, but that a library holds on to until it is answered. */
export function letGoOf(message: object): void {
  for (const key of Object.keys(message)) Reflect.deleteProperty(message, key);
}

function checkArrived(bytes: number): void {
  if (bytes + sizeOf(standing().filter(({ hasArrived }) => hasArrived)) <= maxArrivedBytes) return;

  throw new AgwException("ServerBusy", "Other large messages are being handled. Send this again.");
}

function renewAndFit(own: Claim): boolean {
  own.endsAt = Date.now() + claimLifeMs;
  claims.add(own);

  const all = standing();
  const earlier = all.slice(0, all.indexOf(own));

  return earlier.length === 0 || sizeOf(earlier) + own.bytes <= roomBytes;
}

function standing(): Claim[] {
  for (const claim of claims) if (claim.endsAt <= Date.now()) claims.delete(claim);

  return [...claims];
}

function sizeOf(some: Claim[]): number {
  return some.reduce((sum, { bytes }) => sum + bytes, 0);
}
