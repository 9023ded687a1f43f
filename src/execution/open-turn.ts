import type { StartRequest } from "../conversations/object.ts";
import type { FinalStatus, StoredRecord, TurnStatus } from "../conversations/records.ts";
import { AgwException } from "../platform/errors.ts";
import { type Log, toPublicError } from "../platform/log.ts";
import { isOutage } from "../platform/sql/drivers.ts";
import { now, sleep } from "../platform/time.ts";
import { closeTurn, countsOf } from "./close-turn.ts";
import { type Coalescer, createCoalescer } from "./coalescer.ts";
import type { Ending, Engine, RunningTurn } from "./engines/engine.ts";
import type { Feed } from "./follow.ts";
import { hasFiles, openingRecords } from "./new-turn.ts";
import { pendingInteractions } from "./open-ends.ts";
import { readBlob } from "./storage/blobs.ts";
import type { Turn } from "./storage/store.ts";
import { TurnLog, turnsBefore } from "./storage/turn-log.ts";
import type { Surroundings } from "./surroundings.ts";

/** A turn that is cut off this often without completing a step is taken to be the cause. */
export const maxAttempts = 8;

/** The characters of a turn's records, which are in memory while it runs. */
export const maxTurnLength = 32_000_000;

/** The conversation's last turn while it runs or waits: its engine, its log and its followers. */
export class OpenTurn implements Feed {
  readonly #around: Surroundings;
  readonly #coalescer: Coalescer;
  readonly #trace: Log;
  #turn: Turn;
  #log: TurnLog | undefined;
  /** False while a new turn's engine has its head start. See `begin`. */
  #isStored = true;
  #followers: (() => void)[] = [];
  /** Present from the moment that an engine is wanted until the turn waits. */
  #run: AbortController | undefined;
  #isEngineAtWork = false;

  constructor(around: Surroundings, turn: Turn) {
    this.#around = around;
    this.#turn = turn;
    this.#trace = around.host.log(turn.traceId);
    this.#coalescer = createCoalescer(
      (records) => this.#write(records),
      () => this.#followers.length > 0,
    );
  }

  get turn(): Turn {
    return this.#turn;
  }

  get log(): TurnLog {
    this.#log ??= new TurnLog(this.#around.host.sql, this.#turn);

    return this.#log;
  }

  status(): TurnStatus {
    return this.#turn.status;
  }

  changed(): Promise<void> {
    return new Promise((resolve) => this.#followers.push(resolve));
  }

  records(): StoredRecord[] {
    if (!this.#isStored) return this.#coalescer.waiting();
    this.#coalescer.flush();

    return this.log.records();
  }

  append(...records: StoredRecord[]): void {
    this.#coalescer.flush(records);
  }

  update(change: Partial<Turn>): void {
    this.#turn = { ...this.#turn, ...change };
    this.#around.store.saveTurn(this.#turn);
    this.#around.watchdog.arm();
  }

  /**
   * Runs a new turn's engine, and stores the turn a tick later. The platform holds a request back
   * until earlier writes are confirmed, so in this order the model works meanwhile. That is safe:
   * no client hears of the turn before it is stored, and an engine commits before it has any effect.
   */
  async begin(request: StartRequest, engine: Engine): Promise<void> {
    this.#isStored = false;

    try {
      // Files are written at once, and no crash may leave them without their turn.
      if (hasFiles(request)) this.#store();
      for (const record of openingRecords(this.#around.host.sql, request)) {
        this.#coalescer.add(record);
      }
      if (this.#isStored) this.#coalescer.flush();

      this.#launch(async () => engine);
      await sleep(0);
      this.#coalescer.flush();
    } catch (error) {
      this.#run?.abort();

      // Whatever has been stored of the turn must end, or it would keep its conversation busy.
      if (this.#isStored) this.#launch(() => Promise.reject(error));
      throw error;
    }
  }

  /** Goes on from the last stored record, unless the turn is waiting or running already. */
  resume(): void {
    if (this.#run || this.#turn.status !== "running") return;

    this.#launch(async (signal) => {
      if (this.#turn.attempts >= maxAttempts) {
        throw new AgwException(
          "AgentExecutionFailed",
          `The turn was given up after the server restarted ${maxAttempts} times in one step.`,
        );
      }

      const { engine, usesRunner } = await this.#around.host.directory.readmit(this.#turn);
      signal.throwIfAborted();

      this.update({ attempts: this.#turn.attempts + 1, usesRunner });
      this.#trace.info("turn-resumed", { turnId: this.#turn.id, attempt: this.#turn.attempts });
      await this.#around.host.sql.durable();

      return engine;
    });
  }

  /** Goes on if every request has its answer. */
  resumeIfAnswered(): void {
    if (this.#turn.status !== "waiting" || pendingInteractions(this.records()).length > 0) return;

    this.update({ status: "running", waitTime: now() });
    this.#around.watchdog.oweIndex();
    this.resume();
  }

  /** Stops the engine at once. The returned promise resolves when the finish is stored. */
  finish(status: FinalStatus, failure?: AgwException): Promise<void> {
    if (status !== "completed" && this.#isEngineAway()) void this.#passOnStop();
    this.halt();

    return this.#around.inOrder(() => closeTurn(this.#around, this, status, failure));
  }

  /** Stops the engine, and lets no other start. */
  halt(): void {
    this.#run ??= new AbortController();
    this.#run.abort();
    this.#coalescer.flush();
  }

  /** Whether a wait or a crash has left a remote task with no engine to hear of a stop. */
  #isEngineAway(): boolean {
    const { remote } = this.#around.store.memoryOf(this.#turn.agentId);

    return remote?.taskId !== undefined && !this.#isEngineAtWork && !this.#run?.signal.aborted;
  }

  /** The turn ends without waiting for this. */
  async #passOnStop(): Promise<void> {
    try {
      const { engine } = await this.#around.host.directory.readmit(this.#turn);
      await engine(this.#asRunning(AbortSignal.abort()));
    } catch (error) {
      this.#trace.error("stop-not-passed-on", error, { turnId: this.#turn.id });
    }
  }

  #launch(load: (signal: AbortSignal) => Promise<Engine>): void {
    const run = new AbortController();
    this.#run = run;

    this.#drive(load, run.signal).catch((error) => {
      // Storage has failed. The watchdog tries again, a bounded number of times.
      this.#trace.error("turn-stalled", error, { turnId: this.#turn.id });
      if (this.#run === run) this.#run = undefined;
    });
  }

  async #drive(load: (signal: AbortSignal) => Promise<Engine>, signal: AbortSignal): Promise<void> {
    let ending: Ending;

    try {
      const engine = await load(signal);

      this.#isEngineAtWork = true;
      ending = await engine(this.#asRunning(signal));
      this.#isEngineAtWork = false;
    } catch (error) {
      if (signal.aborted) return;
      // An outage of the database delays a turn, and does not fail it.
      if (isOutage(error)) throw error;

      return this.finish("failed", toPublicError(error, this.#trace));
    }

    if (signal.aborted) return;
    return ending === "completed"
      ? this.finish("completed")
      : this.#around.inOrder(() => this.#wait(signal));
  }

  #asRunning(signal: AbortSignal): RunningTurn {
    const { host, store } = this.#around;
    const { id, number, agentId, permissionMode, mode, isAttended } = this.#turn;

    return {
      id,
      number,
      signal,
      permissionMode,
      mode,
      isAttended,
      memory: () => store.memoryOf(agentId),
      records: () => this.records(),
      earlierTurns: () => turnsBefore(host.sql, this.#turn),
      readFile: (file) => readBlob(host.sql, file),

      emit: (record): void => {
        if (!signal.aborted) this.#coalescer.add(record);
      },

      commit: async (...records): Promise<void> => {
        signal.throwIfAborted();
        this.append(...records);
        if (this.#turn.attempts > 0 && records.some(completesStep)) this.update({ attempts: 0 });

        await host.sql.durable();
        signal.throwIfAborted();
        if (this.log.length() > maxTurnLength) throw turnTooLong();
      },

      remember: (change): void => {
        signal.throwIfAborted();

        // A change of the permission mode ends all grants, those that this turn still gets too.
        const isModeChanged = store.state.permissionMode !== permissionMode;
        store.remember(agentId, isModeChanged ? { ...change, grants: [] } : change);
      },
    };
  }

  #store(): void {
    this.#around.store.addTurn(this.#turn);
    this.#around.watchdog.arm();
    this.#isStored = true;
  }

  #write(records: StoredRecord[]): void {
    if (!this.#isStored) this.#store();

    // The append comes last, since the records of a write that has failed are written again.
    this.#around.watchdog.unpark();
    this.log.append(records);
    this.#notify();
  }

  #notify(): void {
    for (const wake of this.#followers.splice(0)) wake();
  }

  async #wait(signal: AbortSignal): Promise<void> {
    const { watchdog } = this.#around;
    const records = this.records();
    const change = {
      ...countsOf(this.#turn, records),
      status: "waiting",
      waitTime: now(),
      attempts: 0,
    } as const;

    const isIndexed = await watchdog.indexAhead({ ...this.#turn, ...change }, records);
    if (signal.aborted) return;

    this.#run = undefined;
    this.update(change);
    if (!isIndexed) watchdog.oweIndex();

    // A quick answer can arrive before the turn has begun to wait.
    this.resumeIfAnswered();
    this.#notify();
  }
}

function turnTooLong(): AgwException {
  return new AgwException(
    "AgentExecutionFailed",
    `The turn has grown past ${maxTurnLength} characters. Send another message to go on.`,
  );
}

function completesStep(record: StoredRecord): boolean {
  return (
    record.type === "call-result" || (record.type === "reply" && record.stopReason !== undefined)
  );
}
