// The runner's socket to the gateway, opened again whenever it is lost.

import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import * as protocol from "../../runners/protocol.ts";
import { CommandError } from "../failure.ts";

/** The gateway waits 10 s for a runner that a deploy has cut off. */
const firstDelayMs = 200;
const maxDelayMs = 4000;

const handshakeTimeoutMs = 15_000;
const farewellTimeoutMs = 2000;

export interface Listener {
  opened(): void;
  received(message: protocol.GatewayMessage): void;
  lost(reason: string): void;
}

export class Connection {
  readonly #url: string;
  readonly #key: string;
  #socket: WebSocket | undefined;

  constructor({ url, key }: { url: string; key: string }) {
    this.#url = `${url}${protocol.runnerPath}?protocol=${protocol.protocolVersion}`;
    this.#key = key;
  }

  /** Does nothing without a socket: the gateway asks again for whatever it has missed. */
  send(message: protocol.RunnerMessage): void {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /** Stays connected until the signal is aborted. Throws if the gateway will not have the runner. */
  async keepOpen(listener: Listener, signal: AbortSignal): Promise<void> {
    let delay = firstDelayMs;

    while (!signal.aborted) {
      const openedAt = Date.now();
      const reason = await this.#converse(listener, signal);
      if (signal.aborted) return;

      listener.lost(reason);
      delay = Date.now() - openedAt > maxDelayMs ? firstDelayMs : Math.min(delay * 2, maxDelayMs);
      await sleep(delay * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => {});
    }
  }

  /** Gives the reason for which the socket has closed. */
  async #converse(listener: Listener, signal: AbortSignal): Promise<string> {
    const socket = new WebSocket(this.#url, {
      headers: { authorization: `Bearer ${this.#key}` },
      handshakeTimeout: handshakeTimeoutMs,
    });
    let problem: Error | undefined;
    let isAlive = true;

    const giveUp = (error: Error): void => {
      problem ??= error;
      socket.terminate();
    };

    const quit = (): void => {
      socket.close(protocol.quitCode);
      setTimeout(() => socket.terminate(), farewellTimeoutMs).unref();
    };

    // A network that has gone closes nothing. A large upload holds a ping up, and is no silence.
    let unsent = 0;
    const heartbeat = setInterval(() => {
      if (!isAlive && socket.bufferedAmount === unsent) giveUp(new Error("No answer."));
      if (socket.readyState === WebSocket.OPEN) socket.send(protocol.ping);
      [isAlive, unsent] = [false, socket.bufferedAmount];
    }, protocol.pingIntervalMs);

    socket.on("upgrade", (response) =>
      socket.once("open", () =>
        response.socket.on("data", () => {
          isAlive = true;
        }),
      ),
    );
    socket.on("open", listener.opened);
    socket.on("error", giveUp);
    socket.on("unexpected-response", async (_, response) => giveUp(await refusalIn(response)));
    socket.on("message", (data) => {
      if (String(data) === protocol.pong) return;

      const message = protocol.readMessage(protocol.GatewayMessage, String(data));
      if (message) listener.received(message);
      else giveUp(new CommandError("The gateway has sent a message that this runner cannot read."));
    });

    this.#socket = socket;
    signal.addEventListener("abort", quit);

    const [code, reason] = await new Promise<[number, Buffer]>((resolve) =>
      socket.on("close", (...details) => resolve(details)),
    );

    signal.removeEventListener("abort", quit);
    clearInterval(heartbeat);

    if (problem instanceof CommandError) throw problem;
    if (code === protocol.dismissedCode) {
      throw new CommandError(`The gateway has dismissed this runner. ${reason}`);
    }

    return problem?.message || "The connection was closed.";
  }
}

/** Only the gateway's own refusal is final. A proxy or a deploy may answer anything for a moment. */
async function refusalIn(response: IncomingMessage): Promise<Error> {
  const { statusCode = 0 } = response;
  const { title } = Object(await json(response).catch(() => undefined));
  const isFinal = typeof title === "string" && statusCode < 500 && statusCode !== 429;

  return isFinal
    ? new CommandError(`The gateway has refused this runner. ${title}`)
    : new Error(`It answers HTTP ${statusCode}.`);
}
