// Carries a turn's events from its conversation to one socket.

import { type AgwMessage, controlMessage, toAgwMessage } from "../conversations/agw-messages.ts";
import { confirmListener, readTurn, recheckAfterMs } from "../conversations/following.ts";
import type { Following, Update } from "../conversations/object.ts";
import { type FinalStatus, isFinal, type TurnEvent } from "../conversations/records.ts";
import { AgwException, findException } from "../platform/errors.ts";
import { newId } from "../platform/ids.ts";
import { toPublicError } from "../platform/log.ts";
import type { Services } from "../platform/services.ts";
import type { Connection } from "./connection.ts";
import * as signalr from "./signalr.ts";

/**
 * A socket cannot tell how much it has buffered, so a client that has gone quiet is dropped. Clients
 * ping every 15 s, and a background tab every minute.
 */
export const maxSilenceMs = 150_000;

/** What a relay or a command works with. */
export interface Session {
  services: Services;
  connection: Connection;
  /** The connection has begun or ceased to follow a turn actively. */
  onActivityChange(): void;
}

export function bareFinish(status: FinalStatus): AgwMessage {
  return controlMessage(newId(), { type: "agw-turn-finished", status });
}

/**
 * Relays the attached turn from the connection's cursor, in place of any earlier relay.
 * `afterStart` are messages without a number, which go out right after the turn's start.
 * Resolves once the first events are sent. The relay goes on by itself.
 */
export function startRelay(
  session: Session,
  following?: Following,
  afterStart: AgwMessage[] = [],
): Promise<void> {
  const { connection, services } = session;
  const relay = new AbortController();
  const { promise: hasSent, resolve: onSent } = Promise.withResolvers<void>();

  connection.stopRelay();
  connection.relay = relay;
  session.onActivityChange();

  keepRelaying(session, relay.signal, following, { afterStart, onSent })
    .catch((error) => {
      if (!relay.signal.aborted)
        connection.close({ error: toPublicError(error, services.log), allowReconnect: true });
    })
    .finally(() => {
      if (connection.relay === relay) connection.relay = undefined;
      session.onActivityChange();
      onSent();
    });

  return hasSent;
}

async function keepRelaying(
  session: Session,
  signal: AbortSignal,
  first: Following | undefined,
  { afterStart, onSent }: { afterStart: AgwMessage[]; onSent(): void },
): Promise<void> {
  const { connection, services } = session;
  const { caller, hub, binding, attached } = connection.state;
  if (!binding || !attached) throw new Error("A relay needs an attached turn.");

  const updates = readTurn(services.env, {
    ownerId: caller.userId,
    conversationId: binding.conversationId,
    turnId: attached.turnId,
    cursor: attached.cursor,
    hub,
    signal,
    following: first,
  });

  try {
    for await (const [update, following] of updates) {
      if (Date.now() - connection.state.checkedAt > recheckAfterMs) await recheck(session, signal);
      if (signal.aborted) return;

      deliver(connection, following, update, afterStart);
      onSent();
    }
  } catch (error) {
    if (signal.aborted || findException(error)?.kind !== "DurableExecutionNotFound") throw error;

    // The conversation was erased or cleared.
    connection.update({ attached: undefined });
    connection.push(bareFinish("interrupted"));
  }
}

async function recheck({ services, connection }: Session, signal: AbortSignal): Promise<void> {
  if (Date.now() - connection.heardAt > maxSilenceMs) {
    throw new AgwException(
      "InvalidParam",
      `The client has sent no ping for ${maxSilenceMs / 1000} s.`,
    );
  }

  await confirmListener(services.database, connection.state.caller, signal);
  connection.update({ checkedAt: Date.now() });
}

/** Sends an update as one frame. */
function deliver(
  connection: Connection,
  following: Following,
  { events, end }: Update,
  afterStart: AgwMessage[],
): void {
  const { binding, attached } = connection.state;
  if (!binding || !attached) return;

  const { turn, isSuperseded } = following;
  const identity = { ...turn, conversationId: binding.conversationId };
  const isResultOnly = binding.resultOnly && turn.producesResult;

  const render = (event: TurnEvent, turnSequence?: number): string => {
    const message = toAgwMessage(identity, event);
    if (!message || (isResultOnly && isProcess(event))) return "";

    message.additionalProperties.turnSequence = turnSequence;
    if (isSuperseded && (event.type === "started" || event.type === "finished")) {
      message.additionalProperties.superseded = true;
    }

    return (
      signalr.push(message) +
      (event.type === "started" ? afterStart.map(signalr.push).join("") : "")
    );
  };

  let frame = events.map((event, index) => render(event, attached.cursor + index + 1)).join("");

  const isOver = end !== undefined && isFinal(end);
  if (isOver && events.at(-1)?.type !== "finished") {
    // The cursor was at or past the finish, and the client still needs to hear of it.
    frame += render({
      type: "finished",
      messageId: newId(),
      status: end,
      stepCount: turn.stepCount,
      errorCode: turn.errorCode,
    });
  }

  // The client may start its next turn as soon as it sees the finish, so it is let go first.
  const cursor = attached.cursor + events.length;
  connection.update({
    attached: isOver ? undefined : { ...attached, cursor, isParked: end === "waiting" },
  });

  if (frame) connection.send(frame);
}

/** The agent's work, as opposed to its result, its errors and the life of its turn. */
function isProcess({ type }: TurnEvent): boolean {
  return ["text", "reasoning", "usage", "call", "call-result", "todos"].includes(type);
}
