import { v7 as newId } from "uuid";
import type { ConnectionState } from "./following.ts";
import type { Hub } from "./hub.ts";
import { encodeInput, type Input } from "./input.ts";
import { Line, type Settings } from "./line.ts";
import type { AgentMode, PermissionMode } from "./messages.ts";
import type { Socket } from "./socket.ts";
import { createTurn, type FollowOptions, type Turn, type TurnSource } from "./turn.ts";

/**
 * Without a `conversationId` the conversation is new, and its first turn creates it: in the
 * built-in project, unless a `projectId` is given.
 */
export type ConversationOptions = Partial<Settings>;

export interface RunOptions extends FollowOptions {
  agentId: string;
  input: Input;
  /** Sets the agent's mode first. It holds for later turns too. */
  mode?: AgentMode;
  /** An id that this conversation has seen starts nothing, and gives that turn from its start. */
  turnId?: string;
}

/** A place in a turn. The history's `activeTurn` is one. */
export interface TurnPosition {
  turnId: string;
  /** The number of the last event that is already known. From the start, if left out. */
  cursor?: number | string;
}

/** Connects when it is first used, and stays connected between turns until it is closed. */
export interface Conversation {
  readonly id: string;
  run(options: RunOptions): Turn;
  follow(position: TurnPosition, options?: FollowOptions): Turn;
  /** Holds from the agent's next turn. */
  setMode(agentId: string, mode: AgentMode): Promise<void>;
  /** Holds from the next turn. */
  setPermissionMode(permissionMode: PermissionMode): Promise<void>;
  /** Stops following its turns, and disconnects. It may be used again. */
  close(): void;
}

export function createConversation(
  hub: Hub,
  { conversationId = newId(), projectId, permissionMode, resultOnly }: ConversationOptions,
  { staysConnected }: { staysConnected: boolean },
): Conversation {
  const line = new Line(hub, { conversationId, projectId, permissionMode, resultOnly });
  const openTurns = new Set<Turn>();

  /** By agent. A turn must not overtake a mode that is still on its way. */
  const nextModes = new Map<string, AgentMode>();

  function open(source: TurnSource): Turn {
    line.keepsSpare = staysConnected;

    const turn = createTurn(line, {
      ...source,
      onConnectionChange(state: ConnectionState): void {
        if (state === "closed") openTurns.delete(turn);
        source.onConnectionChange?.(state);
      },
    });
    openTurns.add(turn);

    return turn;
  }

  function run({ agentId, input, turnId = newId(), ...options }: RunOptions): Turn {
    const mode = options.mode ?? nextModes.get(agentId);
    const encoding = encodeInput(input, newId());

    async function start(socket: Socket): Promise<void> {
      if (mode) await socket.dispatch({ type: "SetModeCommand", agentId, mode });
      await socket.dispatch({
        type: "ExecCommand",
        conversationId,
        turnId,
        agentId,
        agentType: 0,
        input: await encoding,
      });

      if (options.mode || nextModes.get(agentId) === mode) nextModes.delete(agentId);
    }

    return open({ ...options, turnId, cursor: 0, start, ready: encoding });
  }

  return {
    id: conversationId,
    run,

    follow: ({ turnId, cursor = 0 }, options) =>
      open({ ...options, turnId, cursor: Number(cursor) }),

    setMode(agentId, mode): Promise<void> {
      nextModes.set(agentId, mode);

      return line.send({ type: "SetModeCommand", agentId, mode });
    },

    setPermissionMode(next): Promise<void> {
      line.settings.permissionMode = next;

      return line.send({ type: "SetPermissionModeCommand", permissionMode: next });
    },

    close(): void {
      line.release();
      for (const turn of openTurns) turn.close();
    },
  };
}
