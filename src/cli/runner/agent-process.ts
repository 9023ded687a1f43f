// One running ACP agent, with one session.

import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk/unstable";
import type { PromptWork } from "../../runners/protocol.ts";
import { type Adapter, adapterOf, howToInstall, type Link } from "./adapters.ts";
import { type Child, runnerInfo } from "./children.ts";
import { JobFailure, messageOf } from "./failure.ts";
import { askForm } from "./forms.ts";
import type { Job } from "./job.ts";
import { type Modes, modeFor, modesOf } from "./modes.ts";
import { type Asking, askPermission, cancelled } from "./permissions.ts";
import { toBlock } from "./prompt.ts";
import type { AgentRule, Rules } from "./rules.ts";
import { Updates } from "./updates.ts";

/** One message of the agent must fit one of the gateway's socket, which takes 32 MiB. */
const maxMessageBytes = 16 * 1024 * 1024;

const [authenticationRequired, quotaExceeded, overloaded] = [-32000, -32003, -32004];
const requestCancelled = -32800;

/** Agents differ in how they say that a session is gone. After these errors it is still there. */
const passingErrors = [authenticationRequired, quotaExceeded, overloaded, requestCancelled];

type Opened = Pick<acp.NewSessionResponse, "modes" | "configOptions" | "_meta">;

/** The SDK passes an agent's answers on unchecked, so any of them may be empty. */
export class AgentProcess {
  sessionId = "";

  readonly #rules: Rules;
  readonly #rule: AgentRule;
  readonly #adapter: Adapter | undefined;
  readonly #child: Child;
  readonly #connection: acp.ClientConnection;
  #capabilities: acp.AgentCapabilities = {};
  #opened: Opened = {};
  /** Present during a prompt. What comes at other times, such as a loaded history, is not wanted. */
  #asking: Asking | undefined;

  constructor(rules: Rules, rule: AgentRule, child: Child) {
    const output = Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>;

    this.#rules = rules;
    this.#rule = rule;
    this.#adapter = adapterOf(rule);
    this.#child = child;
    this.#connection = acp
      .client({ name: runnerInfo.name })
      .onNotification("session/update", ({ params }) => this.#take(params))
      .onRequest("session/request_permission", ({ params, signal }) =>
        this.#asking ? askPermission(this.#asking, params, signal) : cancelled,
      )
      .onRequest("elicitation/create", ({ params, signal }) =>
        this.#asking ? askForm(this.#asking, params, signal) : { action: "cancel" },
      )
      .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), output, { maxMessageBytes }));
  }

  get isAlive(): boolean {
    return !this.#connection.signal.aborted;
  }

  /** Goes on in that session if the agent can, and else begins a new one. */
  async open(sessionId: string | undefined, link: Link | undefined): Promise<void> {
    const { authMethodId: methodId, configOptions } = this.#rule;

    try {
      await this.#initialize();
      if (methodId) await this.#connection.agent.request("authenticate", { methodId });
      if (link?.route) await this.#setProvider(link.route);
      await this.#openSession(sessionId, link);

      for (const [id, value] of Object.entries(configOptions)) await this.#setOption(id, value);
    } catch (error) {
      throw await this.#explain(error, "AgentStartFailed");
    }
  }

  /** Pushes all of the job's events, the last one too. */
  async prompt(work: PromptWork, job: Job, onReady: () => void): Promise<void> {
    const { agent } = this.#connection;
    const { sessionId } = this;
    const { name } = this.#rule;

    const takesCommands = this.#rules.allowsFullAccess;
    const reader = { ...this.#capabilities.promptCapabilities, name, takesCommands };
    const prompt = work.parts.map((part) => toBlock(part, reader));
    const modes = modesOf(this.#opened, this.#rule);
    const modeId = modeFor(work, this.#rule, modes);

    const updates = new Updates(job.id, (event) => job.push(event));
    const cancel = (): void => void agent.notify("session/cancel", { sessionId }).catch(() => {});

    try {
      if (modeId) await this.#setMode(modeId, modes);
      if (job.signal.aborted) return;

      onReady();
      job.signal.addEventListener("abort", cancel);
      this.#asking = { job, updates, policy: this.#policyFor(work) };

      const answer = await agent.request("session/prompt", { sessionId, prompt });
      if (!answer?.stopReason) throw new Error("It has not said why it stopped.");

      updates.stop(answer);
    } catch (error) {
      throw await this.#explain(error, "AgentRequestFailed");
    } finally {
      job.signal.removeEventListener("abort", cancel);
      this.#asking = undefined;
    }
  }

  stop(): Promise<void> {
    this.#connection.close();

    return this.#child.stop();
  }

  #take({ sessionId, update }: acp.SessionNotification): void {
    // Pi's adapter greets with its version and its files, as if the model had said that.
    const greeting = Object(this.#opened._meta?.piAcp).startupInfo;
    const isGreeting =
      update.sessionUpdate === "agent_message_chunk" &&
      update.content.type === "text" &&
      update.content.text === greeting;

    if (sessionId === this.sessionId && !isGreeting) this.#asking?.updates.take(update);
  }

  async #initialize(): Promise<void> {
    const request: acp.InitializeRequest = {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: runnerInfo,
      clientCapabilities: {
        elicitation: { form: {} },
        session: { notices: {}, configOptions: { boolean: {} } },
      },
    };
    const answer = await this.#connection.agent.request("initialize", request);

    if (answer?.protocolVersion !== acp.PROTOCOL_VERSION) {
      throw new Error(`It does not speak version ${acp.PROTOCOL_VERSION} of ACP.`);
    }

    this.#capabilities = answer.agentCapabilities ?? {};
  }

  async #setProvider(route: NonNullable<Link["route"]>): Promise<void> {
    const { agent } = this.#connection;
    const { providers } = await agent.request("providers/list", {});
    const providerId = providers.find(({ supported }) =>
      supported.includes(route.apiType),
    )?.providerId;
    if (!providerId) throw new Error("It takes no provider of this type.");

    await agent.request("providers/set", { providerId, ...route });
  }

  async #openSession(sessionId: string | undefined, link: Link | undefined): Promise<void> {
    const { agent } = this.#connection;
    const { workspace: cwd, additionalDirectories } = this.#rules;
    const { sessionCapabilities: can, loadSession } = this.#capabilities;
    const where: acp.NewSessionRequest = {
      cwd,
      mcpServers: [],
      _meta: link?.sessionMeta,
      ...(can?.additionalDirectories && { additionalDirectories }),
    };

    if (sessionId && (can?.resume || loadSession)) {
      try {
        const method = can?.resume ? "session/resume" : "session/load";

        this.#opened = (await agent.request(method, { ...where, sessionId })) ?? {};
        this.sessionId = sessionId;
        return;
      } catch (error) {
        if (!(error instanceof acp.RequestError) || passingErrors.includes(error.code)) throw error;
      }
    }

    const created = await agent.request("session/new", where);
    if (!created?.sessionId) throw new Error("Its new session has no id.");

    this.#opened = created;
    this.sessionId = created.sessionId;
  }

  async #setMode(modeId: string, { configId }: Modes): Promise<void> {
    const { sessionId } = this;

    if (configId) await this.#setOption(configId, modeId);
    else await this.#connection.agent.request("session/set_mode", { sessionId, modeId });
  }

  async #setOption(configId: string, value: string | boolean): Promise<void> {
    await this.#connection.agent.request("session/set_config_option", {
      sessionId: this.sessionId,
      configId,
      ...(typeof value === "boolean" ? { type: "boolean", value } : { value }),
    });
  }

  #policyFor({ isFullAccess, isPlanning }: PromptWork): Asking["policy"] {
    if (this.#adapter?.neverAsks) return "dialogs";

    return isFullAccess && !isPlanning ? "approve" : "ask";
  }

  async #explain(
    error: unknown,
    kind: "AgentStartFailed" | "AgentRequestFailed",
  ): Promise<JobFailure> {
    const { name } = this.#rule;
    const where = `on the runner ${this.#rules.name}`;

    if (error instanceof acp.RequestError && error.code === authenticationRequired) {
      const how = this.#adapter ? `Run ${this.#adapter.login} there.` : "Sign it in there.";

      return new JobFailure("AgentNeedsLogin", `${name} is not signed in ${where}. ${how}`);
    }
    if (this.isAlive || error instanceof acp.MessageTooLargeError) {
      const details =
        error instanceof acp.RequestError && error.data ? JSON.stringify(error.data) : "";

      return new JobFailure(kind, `${name} failed: ${messageOf(error)} ${details}`);
    }

    void this.stop();
    const { isNotFound, description } = await this.#child.exited;
    if (!isNotFound) return new JobFailure(kind, `${name} ${description}`);

    const how = howToInstall(this.#rule);

    return new JobFailure("AgentNotInstalled", `${name} is not installed ${where}. ${how}`);
  }
}
