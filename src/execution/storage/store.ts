import type { PermissionMode } from "../../conversations/interactions.ts";
import type { TurnSummary } from "../../conversations/object.ts";
import type { AgentMode, Usage } from "../../conversations/records.ts";
import { noUsage } from "../../conversations/usage.ts";
import type { Caller } from "../../platform/caller.ts";
import type { AgentMemory } from "../engines/engine.ts";
import { migrateFrom, type Sql, storageVersion, versionOf } from "./sql.ts";

export interface Turn extends TurnSummary {
  /** Counts from 1 in its conversation. */
  number: number;
  caller: Caller;
  traceId: string;
  /** The mode at the start. The turn's records may change it. */
  mode: AgentMode;
  /** Whether anyone would answer a request. */
  isAttended: boolean;
  supportsSteer: boolean;
  /** It reaches its user's own machine, so no `run` key may answer or steer it. */
  usesRunner: boolean;
  /** How often it was resumed since its last completed step. */
  attempts: number;
  firstPage: number;
  /** Absent until it is over. */
  lastPage?: number;
  errorMessage?: string;
}

export interface State {
  /** It holds only a mode for its first turn. No index row knows it, so it erases itself. */
  isDraft?: true;
  /** Of all finished turns, cleared ones included. */
  usage: Usage;
  /** The mode under which the agents' grants were given. */
  permissionMode: PermissionMode;
  agents: Record<string, AgentMemory>;
  /** Hubs that let go of a waiting turn, and hubs that are owed a ring since it went on. */
  parkedHubs: string[];
  hubsToRing: string[];
  /** The numbers of the turns whose index rows are out of date. Null if the index is current. */
  unindexed: number[] | null;
}

const initialState: State = {
  usage: noUsage,
  permissionMode: null,
  agents: {},
  parkedHubs: [],
  hubsToRing: [],
  unindexed: null,
};

/** A conversation's state and its list of turns. Nothing is stored before the first write. */
export class Store {
  readonly sql: Sql;
  #exists: boolean;
  #state = initialState;
  #lastTurn: Turn | undefined;

  constructor(sql: Sql) {
    const version = versionOf(sql);

    this.sql = sql;
    this.#exists = version > 0;
    if (!this.#exists) return;

    migrateFrom(sql, version);
    for (const row of sql.run<{ state: string }>("select state from state")) {
      this.#state = JSON.parse(row.state);
    }
    [this.#lastTurn] = this.#select("order by number desc limit 1");
  }

  get exists(): boolean {
    return this.#exists;
  }

  get state(): State {
    return this.#state;
  }

  get lastTurn(): Turn | undefined {
    return this.#lastTurn;
  }

  create(): void {
    if (this.#exists) return;

    migrateFrom(this.sql, 0);
    this.sql.run("insert into state values (1, ?, ?)", storageVersion, JSON.stringify(this.#state));
    this.#exists = true;
  }

  /** Every written row is billed, so a change that changes nothing is not written. */
  updateState(change: Partial<State>): void {
    const state = { ...this.#state, ...change };
    const json = JSON.stringify(state);

    if (this.#exists && json !== JSON.stringify(this.#state)) {
      this.sql.run("update state set state = ?", json);
    }
    this.#state = state;
  }

  memoryOf(agentId: string): AgentMemory {
    return this.#state.agents[agentId] ?? { mode: "execute", grants: [], todos: [] };
  }

  remember(agentId: string, change: Partial<AgentMemory>): void {
    const memory = { ...this.memoryOf(agentId), ...change };

    this.updateState({ agents: { ...this.#state.agents, [agentId]: memory } });
  }

  addTurn(turn: Turn): void {
    this.updateState({ isDraft: undefined });
    this.create();
    this.saveTurn(turn);
  }

  /** Only the last turn ever changes. */
  saveTurn(turn: Turn): void {
    this.sql.run(
      "insert into turns values (?, ?, ?) on conflict (number) do update set turn = excluded.turn",
      turn.number,
      turn.id,
      JSON.stringify(turn),
    );
    this.#lastTurn = turn;
  }

  turnById(id: string): Turn | undefined {
    return this.#lastTurn?.id === id ? this.#lastTurn : this.#select("where id = ?", id)[0];
  }

  turnByNumber(number: number): Turn | undefined {
    return this.#lastTurn?.number === number
      ? this.#lastTurn
      : this.#select("where number = ?", number)[0];
  }

  /** Newest first. */
  turnsUpTo(number: number, limit: number): Turn[] {
    return this.#select("where number <= ? order by number desc limit ?", number, limit);
  }

  /** The number of the last turn that begins at or before that message, by bisection; else 0. */
  turnNumberAt(message: number): number {
    let [low, high] = [0, this.#lastTurn?.number ?? 0];

    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((this.turnByNumber(middle)?.firstMessage ?? 0) <= message) low = middle;
      else high = middle - 1;
    }

    return low;
  }

  /** Forgets all but the usage. */
  clear(): void {
    if (!this.#exists) return;

    this.sql.run("delete from turns; delete from pages; delete from blobs");
    this.#lastTurn = undefined;
    this.updateState({ agents: {}, unindexed: [] });
  }

  #select(clause: string, ...parameters: (string | number)[]): Turn[] {
    if (!this.#exists) return [];

    return this.sql
      .run<{ turn: string }>(`select turn from turns ${clause}`, ...parameters)
      .map((row) => JSON.parse(row.turn));
  }
}
