// An agent takes seconds to start, so its process waits a while for the next turn.

import { isDeepStrictEqual } from "node:util";
import type { Provider } from "../../runners/protocol.ts";
import type { AgentProcess } from "./agent-process.ts";

const maxIdle = 4;
const idleMs = 10 * 60_000;

interface Idle {
  agent: AgentProcess;
  provider: Provider | undefined;
  expiry: ReturnType<typeof setTimeout>;
}

export class IdleAgents {
  /** By the session's seal, oldest first. */
  readonly #idle = new Map<string, Idle>();

  keep(seal: string, agent: AgentProcess, provider: Provider | undefined): void {
    const expiry = setTimeout(() => this.#retire(seal), idleMs).unref();

    this.#retire(seal);
    this.#idle.set(seal, { agent, provider, expiry });

    const [oldest] = this.#idle.keys();
    if (oldest && this.#idle.size > maxIdle) this.#retire(oldest);
  }

  /** A process keeps the provider that it was started with, so one with another is ended. */
  async take(seal: string, provider: Provider | undefined): Promise<AgentProcess | undefined> {
    const idle = this.#remove(seal);
    if (idle?.agent.isAlive && isDeepStrictEqual(idle.provider, provider)) return idle.agent;

    await idle?.agent.stop();
    return undefined;
  }

  #retire(seal: string): void {
    void this.#remove(seal)?.agent.stop();
  }

  #remove(seal: string): Idle | undefined {
    const idle = this.#idle.get(seal);

    this.#idle.delete(seal);
    clearTimeout(idle?.expiry);

    return idle;
  }
}
