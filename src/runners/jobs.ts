// How a turn has work done on its owner's runners.

import { newId } from "../platform/ids.ts";
import { fromJsonLines } from "../platform/json-lines.ts";
import { unwrap } from "../platform/outcome.ts";
import type { Services } from "../platform/services.ts";
import { sleep, unlessAborted } from "../platform/time.ts";
import { runnerUnavailable } from "./choice.ts";
import { type Need, type RunnerHubObject, runnersOf } from "./object.ts";
import type { Batch, Follow, Offer, RunnerAddress } from "./protocol.ts";

const retryDelayMs = 500;

interface JobAddress {
  jobId: string;
  runner: RunnerAddress;
}

export interface Runners {
  find(need: Need): Promise<Offer>;
  /**
   * The job's next events. They end at a last batch, or earlier if the connection breaks: either
   * way, store them and follow again. Throws if the runner has stopped or stays away.
   */
  follow(
    job: JobAddress,
    from: Pick<Follow, "after" | "replies" | "work">,
    signal: AbortSignal,
  ): AsyncGenerator<Batch>;
  end(jobs: JobAddress[]): Promise<void>;
}

export function createRunners({ env, settings, log }: Services, ownerId: string): Runners {
  /** The object may be restarting, and each of its calls can be repeated. */
  async function twice<Value>(call: (hub: RunnerHubObject) => Promise<Value>): Promise<Value> {
    try {
      return await call(runnersOf(env, ownerId));
    } catch (error) {
      log.error("runners-unreachable", error);
      await sleep(retryDelayMs);

      return call(runnersOf(env, ownerId));
    }
  }

  return {
    find: async (need) => unwrap(await twice((hub) => hub.find(need))),

    async *follow({ jobId, runner }, from, signal): AsyncGenerator<Batch> {
      const deadline = Date.now() + settings.runnerPatienceMs;
      let stream: ReadableStream | undefined;

      while (!stream) {
        signal.throwIfAborted();
        if (Date.now() >= deadline) throw stayedAway(runner, settings.runnerPatienceMs);

        const command = { type: "follow", followId: newId(), jobId, ...from } as const;
        const opening = twice((hub) => hub.follow(runner, command)).then(unwrap, () => undefined);
        stream = await unlessAborted(opening, signal);
      }

      try {
        yield* fromJsonLines<Batch>(stream, signal);
      } catch (error) {
        log.error("runner-stream-broken", error, { jobId });
        await sleep(retryDelayMs, signal);
      }

      signal.throwIfAborted();
    },

    async end(jobs): Promise<void> {
      for (const group of Map.groupBy(jobs, ({ runner }) => runner.instanceId).values()) {
        const [first] = group;
        const jobIds = group.map(({ jobId }) => jobId);

        if (first) await twice((hub) => hub.end(first.runner, jobIds));
      }
    },
  };
}

function stayedAway({ name }: RunnerAddress, milliseconds: number): Error {
  return runnerUnavailable(
    `The runner ${name} has been away for ${milliseconds / 1000} s. Check that its machine is ` +
      "awake and online and that `agw runner` runs there, then ask again.",
  );
}
