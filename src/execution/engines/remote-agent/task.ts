import {
  CancelTaskRequest,
  GetTaskRequest,
  type Message,
  type Part,
  Role,
  SendMessageRequest,
  type StreamResponse,
  type Task,
  TaskState,
  type TaskStatus,
} from "@a2a-js/sdk";
import { ofType, type RemoteTaskNote } from "../../../conversations/records.ts";
import { newId } from "../../../platform/ids.ts";
import { sleep, within } from "../../../platform/time.ts";
import type { RunningTurn } from "../engine.ts";
import { warning } from "../records.ts";
import { digestOf, type Output } from "./output.ts";
import { type Remote, refusalIn, remoteFailure } from "./remote.ts";

/** A Worker's request may stay open for 15 minutes. After this, the task is joined again. */
const connectionMs = 10 * 60_000;

const requestMs = 30_000;

/** The waits between looks at a task that does not stream. The last one repeats. */
const pollDelaysMs = [50, 200, 500, 1000, 2000, 5000];

/** After these tries, some three minutes, an agent that cannot be reached is given up. */
const retryDelaysMs = [100, 500, 1000, 2000, 5000, 10_000, ...Array(5).fill(30_000)];

type Events = AsyncIterable<StreamResponse>;
type Payload = NonNullable<StreamResponse["payload"]>;

export function isPaused(status: TaskStatus | undefined): boolean {
  return (
    status?.state === TaskState.TASK_STATE_INPUT_REQUIRED ||
    status?.state === TaskState.TASK_STATE_AUTH_REQUIRED
  );
}

/** Whether the agent has stopped working, for now or for good. */
function isSettled(status: TaskStatus | undefined): status is TaskStatus {
  return status !== undefined && status.state > TaskState.TASK_STATE_WORKING;
}

export function fetchTask({ client }: Remote, id: string): Promise<Task> {
  return within(requestMs, (signal) => client.getTask(GetTaskRequest.fromJSON({ id }), { signal }));
}

/** The turn is over whatever the agent says to this. */
export async function cancelTask({ client }: Remote, id: string): Promise<void> {
  await within(requestMs, (signal) =>
    client.cancelTask(CancelTaskRequest.fromJSON({ id }), { signal }),
  ).catch(() => {});
}

/** The task that does a turn's work on the other server. */
export class RemoteTask {
  readonly #turn: RunningTurn;
  readonly #remote: Remote;
  readonly #output: Output;
  #note: RemoteTaskNote | undefined;
  #status: TaskStatus | undefined;
  #lastWords: Message | undefined;
  #hasHeard = false;

  constructor(turn: RunningTurn, remote: Remote, output: Output) {
    this.#turn = turn;
    this.#remote = remote;
    this.#output = output;
    this.#note = ofType(turn.records(), "remote-task").at(-1);
  }

  get id(): string | undefined {
    return this.#note?.taskId;
  }

  /** The agent's latest message, for a task that ends with nothing else to show. */
  get lastWords(): Message | undefined {
    return this.#lastWords;
  }

  /** Makes this the task, from an earlier turn, that the next message goes on with. */
  adopt({ id: taskId, contextId, artifacts }: Task): void {
    this.#note = { type: "remote-task", taskId, contextId, shownBefore: artifacts.map(digestOf) };
  }

  /** Sends one message, once, and follows the task until it settles. */
  async send(parts: Part[], contextId = this.#note?.contextId): Promise<TaskStatus> {
    const { id: taskId } = this;
    const request = SendMessageRequest.fromJSON({
      message: { messageId: newId(), role: "ROLE_USER", contextId, taskId },
      // Without a stream, only an early answer tells the id of a new task. For a task that is known,
      // an early answer may still have the state from before this message.
      configuration: { returnImmediately: !this.#remote.canStream && taskId === undefined },
    });
    request.message?.parts.push(...parts);

    await this.#turn.commit(...(this.#note ? [this.#note] : []), { type: "remote-sent" });
    this.#status = undefined;
    this.#hasHeard = false;

    try {
      await this.#listen(true, (signal) =>
        this.#remote.client.sendMessageStream(request, { signal }),
      );
    } catch (error) {
      this.#turn.signal.throwIfAborted();
      if (this.id === undefined) throw error;
      this.#status = undefined;

      if (!this.#hasHeard) {
        const text = `The remote agent did not take the reply. ${this.#remote.describe(error)}`;
        await this.#turn.commit(warning(text));
      }
    }

    return isSettled(this.#status) ? this.#status : this.rejoin();
  }

  /** Catches up with the task by its id, and follows it until it settles. */
  async rejoin(): Promise<TaskStatus> {
    const { id } = this;
    const { client, canStream } = this.#remote;
    if (id === undefined) throw remoteFailure("It ended its answer without a task or a message.");

    for (let round = 0; ; round++) {
      this.#showTask(await this.#fetchPatiently(id));
      if (isSettled(this.#status)) return this.#status;

      // The task may end before the subscription begins. Either way the next round tells.
      if (canStream) {
        await this.#listen(false, (signal) =>
          client.resubscribeTask({ id, tenant: "" }, { signal }),
        ).catch(() => {});
      }

      const delay = pollDelaysMs[Math.min(round, pollDelaysMs.length - 1)] ?? 0;
      await sleep(isSettled(this.#status) ? 0 : delay, this.#turn.signal);
    }
  }

  async #fetchPatiently(id: string): Promise<Task> {
    for (let failures = 0; ; failures++) {
      try {
        return await fetchTask(this.#remote, id);
      } catch (error) {
        const delay = retryDelaysMs[failures];
        if (refusalIn(error) || delay === undefined) throw error;

        await sleep(delay, this.#turn.signal);
      }
    }
  }

  /**
   * Pieces of artifacts fit only onto all that came before them. A subscription of 0.3 need not
   * begin with the task, and without that it tells no more than the state.
   */
  #listen(hasAllSoFar: boolean, open: (signal: AbortSignal) => Events): Promise<void> {
    const { signal: stopped } = this.#turn;

    return within(connectionMs, async (timeout) => {
      // A stop waits for the first event, since without the task's id there is no cancelling it.
      const signal = this.id === undefined ? timeout : AbortSignal.any([timeout, stopped]);
      let takesPieces = hasAllSoFar;

      for await (const { payload } of open(signal)) {
        this.#hasHeard = true;
        takesPieces ||= payload?.$case === "task";

        if (payload && this.id === undefined) await this.#learnId(payload);
        stopped.throwIfAborted();
        if (payload && (takesPieces || payload.$case !== "artifactUpdate")) this.#show(payload);

        // A reply's stream may begin with the task as it was, still paused.
        if (isSettled(this.#status) && !(payload?.$case === "task" && isPaused(this.#status))) {
          return;
        }
      }
    });
  }

  async #learnId({ $case, value }: Payload): Promise<void> {
    const { contextId } = value;
    const taskId = $case === "task" ? value.id : $case === "message" ? undefined : value.taskId;

    if (taskId) this.#note = { type: "remote-task", taskId, contextId };
    if (contextId) this.#turn.remember({ remote: { url: this.#remote.url, contextId, taskId } });
    if (this.#note) await this.#turn.commit(this.#note);
  }

  #show({ $case, value }: Payload): void {
    if ($case === "task") {
      this.#showTask(value);
    } else if ($case === "statusUpdate") {
      this.#showStatus(value.status);
    } else if ($case === "artifactUpdate") {
      if (value.artifact && value.append) this.#output.appendToArtifact(value.artifact);
      else if (value.artifact) this.#output.setArtifact(value.artifact);
    } else if (this.id === undefined) {
      // A bare message is the whole answer.
      this.#status = {
        state: TaskState.TASK_STATE_COMPLETED,
        message: value,
        timestamp: undefined,
      };
    } else {
      this.#output.say(value);
    }
  }

  #showTask({ artifacts, status, history }: Task): void {
    const shownBefore = this.#note?.shownBefore;

    for (const artifact of artifacts) {
      if (!shownBefore?.includes(digestOf(artifact))) this.#output.setArtifact(artifact);
    }

    if (history.at(-1)?.role === Role.ROLE_AGENT) this.#lastWords = history.at(-1);
    this.#showStatus(status);
  }

  #showStatus(status: TaskStatus | undefined): void {
    this.#status = status;
    if (!status?.message || status.state > TaskState.TASK_STATE_WORKING) return;

    this.#lastWords = status.message;
    this.#output.report(status.message);
  }
}
