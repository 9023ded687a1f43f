// One piece of work: its events until the gateway has stored them, and its open requests.

import { z } from "zod";
import {
  type Batch,
  type EventOf,
  type Follow,
  JobEvent,
  type Reply,
} from "../../runners/protocol.ts";
import { createMasker } from "./secrets.ts";

/** The least time between two batches that only carry on a text. */
const batchIntervalMs = 25;

/** In characters of JSON: what one `follow` is sent, and what is kept unacknowledged. */
const windowLength = 1024 * 1024;
const maxKeptLength = 64 * windowLength;

const maxJoinedLength = 32 * 1024;

const lastTypes: JobEvent["type"][] = ["stopped", "returned", "failed"];
const pausingTypes: JobEvent["type"][] = [...lastTypes, "approval", "questions"];

interface Follower {
  followId: string;
  position: number;
  sentLength: number;
}

export class Job {
  readonly id: string;

  readonly #send: (batch: Batch) => void;
  readonly #mask: (event: JobEvent) => JobEvent[];
  readonly #stopper = new AbortController();
  readonly #asks = new Map<string, (reply: Reply) => void>();
  #kept: { event: JobEvent; length: number }[] = [];
  #keptLength = 0;
  #acknowledged = 0;
  /** An event that has been sent once never changes. */
  #sent = 0;
  #isOver = false;
  #follower: Follower | undefined;
  #pause: ReturnType<typeof setTimeout> | undefined;

  constructor(id: string, send: (batch: Batch) => void, secrets: string[]) {
    this.id = id;
    this.#send = send;
    this.#mask = createMasker(secrets);
  }

  /** Aborted when the work is no longer wanted. */
  get signal(): AbortSignal {
    return this.#stopper.signal;
  }

  push(event: JobEvent): void {
    if (this.#isOver) return;

    // The gateway dismisses a runner whose message it cannot read, and so ends all its jobs.
    for (const masked of this.#mask(event)) {
      const { data, error } = JobEvent.safeParse(masked);

      if (data) this.#keep(data);
      else this.#fail(`The agent has reported what cannot be read. ${z.prettifyError(error)}`);
    }

    if (this.#keptLength > maxKeptLength && !this.#isOver) {
      this.#fail("The agent has put out 64 MiB that the gateway did not take, and was stopped.");
    }

    if (this.#pause === undefined || pausingTypes.includes(event.type)) this.#flush();
  }

  /** Gives nothing if the job ends first. */
  ask(event: EventOf<"approval" | "questions">): Promise<Reply | undefined> {
    if (this.#isOver) return Promise.resolve(undefined);

    return new Promise((resolve) => {
      const withdraw = (): void => resolve(undefined);

      this.signal.addEventListener("abort", withdraw);
      this.#asks.set(event.askId, (reply) => {
        this.signal.removeEventListener("abort", withdraw);
        resolve(reply);
      });
      this.push(event);
    });
  }

  /** Gives false if the events after that position are not to be had. */
  follow({ followId, after, replies }: Omit<Follow, "type" | "jobId">): boolean {
    if (after < this.#acknowledged || after > this.#sent) return false;

    for (const { length } of this.#kept.splice(0, after - this.#acknowledged)) {
      this.#keptLength -= length;
    }
    this.#acknowledged = after;
    this.#follower = { followId, position: after, sentLength: 0 };

    for (const reply of replies) {
      this.#asks.get(reply.askId)?.(reply);
      this.#asks.delete(reply.askId);
    }

    this.#flush();
    return true;
  }

  unfollow(): void {
    this.#follower = undefined;
  }

  end(): void {
    this.#isOver = true;
    this.#kept = [];
    this.unfollow();
    this.#stopper.abort();
  }

  #fail(message: string): void {
    this.#keep({ type: "failed", kind: "AgentRequestFailed", message });
    this.#stopper.abort();
  }

  #keep(event: JobEvent): void {
    if (this.#isOver) return;

    const last = this.#kept.at(-1);
    const isUnsent = this.#acknowledged + this.#kept.length > this.#sent;

    this.#isOver = lastTypes.includes(event.type);

    if (
      last &&
      isUnsent &&
      last.length < maxJoinedLength &&
      (event.type === "text" || event.type === "reasoning") &&
      last.event.type === event.type &&
      last.event.messageId === event.messageId
    ) {
      last.event = { ...event, text: last.event.text + event.text };
      last.length += event.text.length;
      this.#keptLength += event.text.length;
    } else {
      const { length } = JSON.stringify(event);

      this.#kept.push({ event, length });
      this.#keptLength += length;
    }
  }

  #flush(): void {
    const follower = this.#follower;
    const events: JobEvent[] = [];
    let isLast = false;

    clearTimeout(this.#pause);
    this.#pause = undefined;

    while (follower && !isLast) {
      const next = this.#kept[follower.position - this.#acknowledged];
      if (!next) break;

      events.push(next.event);
      follower.position++;
      follower.sentLength += next.length;
      isLast = pausingTypes.includes(next.event.type) || follower.sentLength >= windowLength;
    }

    if (!follower || events.length === 0) return;

    this.#sent = Math.max(this.#sent, follower.position);
    if (isLast) this.unfollow();
    else this.#pause = setTimeout(() => this.#flush(), batchIntervalMs);

    this.#send({ type: "events", followId: follower.followId, events, isLast });
  }
}
