import type { Answer, PermissionMode } from "../conversations/interactions.ts";
import type {
  AgentSession,
  ConversationApi,
  Details,
  Following,
  FollowRequest,
  MessagePage,
  MessageQuery,
  Method,
  ResultOf,
  StartRequest,
  TurnSummary,
} from "../conversations/object.ts";
import {
  type AgentMode,
  type FinalStatus,
  type Input,
  isFinal,
  ofType,
} from "../conversations/records.ts";
import type { Scope } from "../platform/caller.ts";
import { AgwException } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { fromJsonLines, toJsonLines } from "../platform/json-lines.ts";
import { createQueue } from "../platform/queue.ts";
import { checkMayUseRunners } from "../runners/access.ts";
import { acceptAnswer } from "./answers.ts";
import { type Feed, follow, pendingUpTo } from "./follow.ts";
import { readMessages } from "./history.ts";
import type { Host } from "./host.ts";
import { newTurn } from "./new-turn.ts";
import { pendingInteractions } from "./open-ends.ts";
import { OpenTurn } from "./open-turn.ts";
import { checkSteer, hasSteer } from "./steers.ts";
import { backUp, stageBackup } from "./storage/backup.ts";
import { storeFiles } from "./storage/bulk.ts";
import type { Store, Turn } from "./storage/store.ts";
import { TurnLog } from "./storage/turn-log.ts";
import { loadSurroundings, type Surroundings } from "./surroundings.ts";

const draftLifeMs = 30 * 24 * 60 * 60 * 1000;

export type Calls = {
  [Name in Method]: (
    ...parameters: Parameters<ConversationApi[Name]>
  ) => ResultOf<Name> | Promise<ResultOf<Name>>;
};

/** The only writer of one conversation. It may be created anew between any two of its steps. */
export class Conversation implements Calls {
  readonly #host: Host;
  readonly #inOrder = createQueue();
  #around: Surroundings;
  #lastOpened: OpenTurn | undefined;

  constructor(host: Host) {
    this.#host = host;
    this.#around = loadSurroundings(this.#host, this.#inOrder);
  }

  start(request: StartRequest): Promise<Following> {
    return this.#inOrder(async () => {
      const { turnId, hub } = request;
      const isRepeat = this.#store.turnById(turnId) !== undefined;

      if (request.oneOff && this.#store.lastTurn && !isRepeat) {
        throw new AgwException("IdempotencyKeyReused", "That key was used for another request.");
      }

      if (isRepeat || this.#open) {
        await this.#host.directory.confirm(request.caller);
        if (!isRepeat) throw busy();
      } else {
        await this.#begin(request);
      }

      return this.#follow(this.#requireTurn(turnId), { turnId, cursor: 0, hub });
    });
  }

  async follow(request: FollowRequest): Promise<Following> {
    // The turn may be on its way in, or a crash may have left it in the index alone.
    if (!this.#store.turnById(request.turnId)) await this.reconcile();

    return this.#follow(this.#requireTurn(request.turnId), request);
  }

  answer(turnId: string, answer: Answer, scope: Scope, messageId = newId()): Promise<void> {
    return this.#inOrder(async () => {
      const turn = this.#requireTurn(turnId);
      if (turn.usesRunner) checkMayUseRunners(scope);

      const records = this.#feedOf(turn).log.records();
      if (ofType(records, "answer").some((record) => record.messageId === messageId)) return;

      const accepted = acceptAnswer(records, answer, messageId);
      const open = this.#open;
      if (open?.turn !== turn) return;

      const isLast = pendingInteractions([...records, ...accepted]).length === 0;
      if (isLast && turn.status === "waiting") await this.#host.directory.markRunning();

      open.append(...accepted);
      open.resumeIfAnswered();
    });
  }

  steer(turnId: string, input: Input, scope: Scope): void {
    const turn = this.#store.turnById(turnId);
    const records = turn ? this.#feedOf(turn).log.records() : [];
    if (hasSteer(records, input.messageId)) return;

    if (!turn || this.#open?.turn !== turn) {
      throw new AgwException("SteerNoActiveTurn", "That turn is not running.");
    }
    if (turn.usesRunner) checkMayUseRunners(scope);
    checkSteer(turn, records, input.messageId);

    this.#open.append({ type: "steer-queued", ...storeFiles(this.#host.sql, input) });
  }

  async interrupt(turnId?: string): Promise<FinalStatus | undefined> {
    // A stop that follows its turn closely waits until that has been admitted.
    if (!this.#open) await this.#inOrder(() => {});

    const id = turnId ?? this.#open?.turn.id;
    if (id === undefined) return undefined;
    if (this.#open?.turn.id === id) await this.#open.finish("interrupted");

    const { status } = this.#requireTurn(id);
    return isFinal(status) ? status : undefined;
  }

  setMode(agentId: string, mode: AgentMode): void {
    if (!this.#store.exists) {
      this.#store.updateState({ isDraft: true });
      this.#store.create();
      this.#host.setAlarm(Date.now() + draftLifeMs);
    }

    this.#store.remember(agentId, { mode });
  }

  setPermissionMode(permissionMode: PermissionMode): PermissionMode {
    const { state } = this.#store;
    const open = this.#open;

    if (permissionMode !== state.permissionMode) {
      const agents = Object.entries(state.agents).map(([id, memory]) => [
        id,
        { ...memory, grants: [] },
      ]);
      this.#store.updateState({ permissionMode, agents: Object.fromEntries(agents) });
    }

    open?.update({ nextPermissionMode: permissionMode });
    return open ? open.turn.permissionMode : permissionMode;
  }

  details(): Details {
    const { state, lastTurn } = this.#store;

    return {
      usage: state.usage,
      lastTurn,
      mode: this.#store.memoryOf(lastTurn?.agentId ?? "").mode,
    };
  }

  messages(query: MessageQuery): MessagePage {
    const open = this.#open;
    const page = readMessages(this.#store, query);
    if (!open) return page;

    const { turn, log } = open;
    return {
      ...page,
      active: { turn, cursor: log.lastSequence, pending: pendingInteractions(log.records()) },
    };
  }

  turns({ before, limit }: { before?: number; limit: number }): TurnSummary[] {
    const last =
      before === undefined ? Number.MAX_SAFE_INTEGER : this.#store.turnNumberAt(before - 1);

    return this.#store.turnsUpTo(last, limit);
  }

  sessions(): (AgentSession & { agentId: string })[] {
    return Object.entries(this.#store.state.agents).flatMap(([agentId, { session }]) =>
      session ? { ...session, agentId } : [],
    );
  }

  endSession(bindingId: string): boolean {
    const session = this.sessions().find((session) => session.bindingId === bindingId);
    if (!session) return false;

    if (this.#open) {
      throw new AgwException("ConversationSessionConflict", "Stop the running turn first.");
    }

    this.#store.remember(session.agentId, { session: undefined });
    return true;
  }

  clear(): Promise<void> {
    return this.#inOrder(async () => {
      const { watchdog } = this.#around;
      if (this.#open) {
        throw new AgwException(
          "ConversationSessionConflict",
          "Stop the running turn before clearing.",
        );
      }

      await watchdog.payIndex();
      this.#store.clear();
      watchdog.arm();
      await watchdog.payIndex();
    });
  }

  async erase(): Promise<void> {
    const { directory } = this.#host;

    // Once the mark is there no turn is admitted, so none can start after this.
    if (!(await this.#inOrder(() => directory.isMarkedForErasure()))) return;
    await this.#open?.finish("interrupted");

    await this.#inOrder(async () => {
      // Another call may have erased it meanwhile, and its id may be in use again.
      if (!(await directory.isMarkedForErasure())) return;

      await this.#around.watchdog.payIndex();
      await this.#around.watchdog.ringAgain();
      await this.#wipe();
      await directory.remove();
    });
  }

  reconcile(): Promise<void> {
    return this.#inOrder(async () => {
      const isStored = this.#store.exists && !this.#store.state.isDraft;
      if (isStored) this.#around.watchdog.oweIndex();

      await this.#around.watchdog.payIndex();
      await this.#host.directory.dropStrays(this.#open?.turn.id, isStored);
      this.#open?.resume();
    });
  }

  backUp(): ReadableStream {
    return toJsonLines(backUp(this.#host));
  }

  async restore(backup: ReadableStream): Promise<void> {
    await this.#inOrder(async () => {
      if (this.#open?.turn.status === "running") throw busy();

      const putInPlace = await stageBackup(this.#host, fromJsonLines(backup));
      this.#open?.halt();
      putInPlace();
      this.#around = loadSurroundings(this.#host, this.#inOrder);

      // What the turn did after the backup is unknown, and going on could repeat it.
      if (this.#open?.status() === "running") void this.#open.finish("interrupted");
    });

    await this.reconcile();
  }

  /** The watchdog's alarm. It restarts a missing engine and never waits for it. */
  async watch(): Promise<void> {
    const { watchdog } = this.#around;

    watchdog.rearm();
    this.#open?.resume();

    await watchdog.ringAgain();
    await this.#inOrder(() => (this.#store.state.isDraft ? this.#wipe() : watchdog.payIndex()));
  }

  get #store(): Store {
    return this.#around.store;
  }

  /** The turn that runs or waits, if there is one. */
  get #open(): OpenTurn | undefined {
    const turn = this.#store.lastTurn;
    if (!turn || isFinal(turn.status)) return undefined;

    if (this.#lastOpened?.turn !== turn) this.#lastOpened = new OpenTurn(this.#around, turn);
    return this.#lastOpened;
  }

  async #wipe(): Promise<void> {
    await this.#host.wipe();
    this.#around = loadSurroundings(this.#host, this.#inOrder);
  }

  #requireTurn(turnId: string): Turn {
    const turn = this.#store.turnById(turnId);
    if (turn) return turn;

    throw new AgwException("DurableExecutionNotFound", "This conversation has no such turn.");
  }

  async #begin(request: StartRequest): Promise<void> {
    const { engine, indexedTurns, ...admitted } = await this.#host.directory.admit(request);
    const turn = newTurn(this.#store, request, admitted);

    this.setPermissionMode(request.permissionMode);
    this.#lastOpened = new OpenTurn(this.#around, turn);
    await this.#lastOpened.begin(request, engine);

    // The index counts more turns if a crash has come between an earlier admission and its storing.
    if (indexedTurns !== turn.number) {
      this.reconcile().catch((error) => this.#host.log().error("reconcile-failed", error));
    }
  }

  #feedOf(turn: Turn): Feed {
    if (this.#open?.turn === turn) return this.#open;

    return {
      log: new TurnLog(this.#host.sql, turn),
      status: () => turn.status,
      changed: async () => {},
    };
  }

  #follow(turn: Turn, { cursor, hub }: FollowRequest): Following {
    const feed = this.#feedOf(turn);
    const { watchdog } = this.#around;

    // A follower also wakes a turn whose engine a crash has taken.
    this.#open?.resume();

    return {
      turn,
      isSuperseded: turn !== this.#store.lastTurn,
      pending: isFinal(turn.status) ? [] : pendingUpTo(feed.log, cursor),
      updates: toJsonLines(follow(this.#host.sql, feed, cursor, () => hub && watchdog.park(hub))),
    };
  }
}

function busy(): AgwException {
  return new AgwException("ExecutionBusy", "A turn is still running in this conversation.");
}
