/** As times are stored and shown: RFC 3339 in UTC. */
export function now(): string {
  return new Date().toISOString();
}

export function timeIn(milliseconds: number): string {
  return new Date(Date.now() + milliseconds).toISOString();
}

/** Rejects with the signal's reason if that is aborted first. */
export function sleep(milliseconds: number, signal?: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout>;
  const elapsed = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, milliseconds);
  });

  return signal ? unlessAborted(elapsed, signal).finally(() => clearTimeout(timer)) : elapsed;
}

/** Stops waiting when the signal is aborted. The work itself goes on. */
export function unlessAborted<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);

    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/**
 * Gives up on the work after a time, and aborts the signal that it was given. Unlike
 * `AbortSignal.timeout`, it leaves no timer behind to keep an object from hibernating.
 */
export async function within<Value>(
  milliseconds: number,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const controller = new AbortController();
  const timer = setTimeout(
    () => controller.abort(new Error(`No answer within ${milliseconds / 1000} s.`)),
    milliseconds,
  );

  try {
    return await unlessAborted(work(controller.signal), controller.signal);
  } finally {
    clearTimeout(timer);
  }
}
