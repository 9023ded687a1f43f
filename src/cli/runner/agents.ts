// Runs prompts: one at a time in a session, in the process of its last turn or else in a new one.

import type { PromptWork, Provider } from "../../runners/protocol.ts";
import { adapterOf } from "./adapters.ts";
import { AgentProcess } from "./agent-process.ts";
import type { Children } from "./children.ts";
import { JobFailure } from "./failure.ts";
import { IdleAgents } from "./idle-agents.ts";
import type { Job } from "./job.ts";
import { type AgentRule, allowed, type Rules } from "./rules.ts";
import type { Seals } from "./seals.ts";

const maxWorking = 8;
const startTimeoutMs = 120_000;

/** How long an agent has to heed `session/cancel`. */
const cancelGraceMs = 5000;

export class Agents {
  readonly #rules: Rules;
  readonly #children: Children;
  readonly #seals: Seals;
  readonly #idle = new IdleAgents();
  /** By the session's seal. Each settles when its prompt has ended. */
  readonly #inUse = new Map<string, Promise<void>>();
  #working = 0;

  constructor(rules: Rules, children: Children, seals: Seals) {
    this.#rules = rules;
    this.#children = children;
    this.#seals = seals;
  }

  async run(work: PromptWork, job: Job): Promise<void> {
    const rule = this.#allowed(work);

    // The session's last prompt may have been stopped, and not have ended yet.
    while (work.session && this.#inUse.has(work.session.seal)) {
      await this.#inUse.get(work.session.seal);
    }
    if (job.signal.aborted) return;

    if (this.#working >= maxWorking) {
      throw new JobFailure(
        "RunnerRefused",
        `${maxWorking} agents are at work on the runner ${this.#rules.name}. Wait for one, or stop it.`,
      );
    }

    const seals: string[] = [];
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    const hold = (seal: string): void => {
      seals.push(seal);
      this.#inUse.set(seal, released);
    };

    this.#working++;
    if (work.session) hold(work.session.seal);

    try {
      await this.#prompt(rule, work, job, hold);
    } finally {
      this.#working--;
      for (const seal of seals) this.#inUse.delete(seal);
      release();
    }
  }

  #allowed(work: PromptWork): AgentRule {
    const rule = allowed(this.#rules, this.#rules.agents, work.agent, work);
    const adapter = adapterOf(rule);

    if (adapter?.neverAsks && !work.isFullAccess) {
      throw new JobFailure(
        "RunnerRefused",
        `${rule.name} cannot ask first, so it needs fullAccess.`,
      );
    }
    if (work.provider && !adapter) {
      throw new JobFailure("RunnerRefused", `${rule.name} cannot be given a provider.`);
    }

    return rule;
  }

  async #prompt(
    rule: AgentRule,
    work: PromptWork,
    job: Job,
    hold: (seal: string) => void,
  ): Promise<void> {
    const { provider, session: earlier } = work;
    const setting = [rule.name, this.#rules.workspace, provider?.providerType];
    const resumable = earlier && this.#seals.isSealed(earlier, setting) ? earlier : undefined;

    const agent =
      (resumable && (await this.#idle.take(resumable.seal, provider))) ??
      (await this.#start(rule, resumable?.id, provider, job.signal));
    const session = this.#seals.seal(agent.sessionId, setting);
    hold(session.seal);

    let grace: ReturnType<typeof setTimeout> | undefined;
    const stopSoon = (): void => {
      grace = setTimeout(() => agent.stop(), cancelGraceMs);
    };
    job.signal.addEventListener("abort", stopSoon);

    try {
      await agent.prompt(work, job, () => {
        job.push({ type: "session", session });
        if (!earlier || earlier.id === session.id) return;

        const text = `${rule.name} could not resume its session, and knows nothing of the earlier turns.`;
        job.push({ type: "warning", text });
      });

      this.#idle.keep(session.seal, agent, provider);
    } catch (error) {
      const stopping = agent.stop();

      // Its successor must not open the session while it still has it.
      if (job.signal.aborted) await stopping;
      throw error;
    } finally {
      job.signal.removeEventListener("abort", stopSoon);
      clearTimeout(grace);
    }
  }

  async #start(
    rule: AgentRule,
    sessionId: string | undefined,
    provider: Provider | undefined,
    signal: AbortSignal,
  ): Promise<AgentProcess> {
    const link = provider && (await adapterOf(rule)?.link(provider));
    const env = { ...rule.env, ...link?.variables };
    signal.throwIfAborted();

    const child = this.#children.start({ ...rule, env }, process.env);
    const agent = new AgentProcess(this.#rules, rule, child);

    const stop = (): void => void agent.stop();
    let isLate = false;

    const timer = setTimeout(() => {
      isLate = true;
      stop();
    }, startTimeoutMs);
    signal.addEventListener("abort", stop);

    try {
      await agent.open(sessionId, link);

      return agent;
    } catch (error) {
      stop();
      if (!isLate) throw error;

      throw new JobFailure(
        "AgentTimedOut",
        `${rule.name} has not opened a session in two minutes.`,
      );
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  }
}
