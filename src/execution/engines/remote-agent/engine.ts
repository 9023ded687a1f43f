// A turn that another server does, over A2A. A message is noted before it is sent and is never sent
// again. After a wait or a crash, the task is found by its id.

import { TaskState, type TaskStatus } from "@a2a-js/sdk";
import { ofType, type StoredRecord } from "../../../conversations/records.ts";
import { newId } from "../../../platform/ids.ts";
import { pendingInteractions } from "../../open-ends.ts";
import type { Ending, RunningTurn } from "../engine.ts";
import { warning } from "../records.ts";
import { firstMessage, giveResult } from "./brief.ts";
import { Output, textOfParts } from "./output.ts";
import { type Remote, remoteFailure } from "./remote.ts";
import { denialOf, requestsIn, unsentAnswers } from "./requests.ts";
import { cancelTask, fetchTask, isPaused, RemoteTask } from "./task.ts";

/** Ends the exchange with an agent that asks again whenever it is denied. */
const maxMessagesPerTurn = 100;

const failures: Partial<Record<TaskState, string>> = {
  [TaskState.TASK_STATE_FAILED]: "It reports a failure.",
  [TaskState.TASK_STATE_REJECTED]: "It has rejected the task.",
  [TaskState.TASK_STATE_CANCELED]: "The task was canceled there.",
};

export async function runRemoteAgent(turn: RunningTurn, remote: Remote): Promise<Ending> {
  const output = new Output(turn);
  const task = new RemoteTask(turn, remote, output);

  let isCanceled = false;
  const cancel = (): void => {
    if (isCanceled || task.id === undefined) return;

    isCanceled = true;
    void cancelTask(remote, task.id);
  };

  if (turn.signal.aborted) {
    cancel();
    return "completed";
  }
  turn.signal.addEventListener("abort", cancel);

  try {
    while (pendingInteractions(turn.records()).length === 0) {
      const status = await advance(turn, remote, task).catch((error) => {
        cancel();
        throw remoteFailure(`The remote agent could not finish. ${remote.describe(error)}`);
      });

      const requests = isPaused(status) ? requestRecords(turn, status) : [];

      if (requests.length === 0) return await conclude(turn, remote, status, task, output);
      await turn.commit(...requests);
    }

    return "waiting";
  } finally {
    turn.signal.removeEventListener("abort", cancel);
  }
}

/** Does the one thing that is due, and gives the state in which the task settles. */
async function advance(turn: RunningTurn, remote: Remote, task: RemoteTask): Promise<TaskStatus> {
  const records = turn.records();
  const sentCount = ofType(records, "remote-sent").length;
  const answers = unsentAnswers(records);

  if (sentCount === 0) return begin(turn, remote, task);
  if (task.id === undefined) {
    throw remoteFailure(
      "This server restarted while the message was on its way, so it may or may not have " +
        "arrived. It was not sent again.",
    );
  }
  if (answers.length === 0) return task.rejoin();
  if (sentCount >= maxMessagesPerTurn) {
    throw remoteFailure(`It has asked ${maxMessagesPerTurn} times in one turn.`);
  }

  return task.send(answers);
}

/** Goes on in the context of the last turn, and in its task if that has asked for a reply. */
async function begin(turn: RunningTurn, remote: Remote, task: RemoteTask): Promise<TaskStatus> {
  const { remote: remembered } = turn.memory();
  const last = remembered?.url === remote.url ? remembered : undefined;

  if (last?.taskId && last.awaitsReply) {
    // If the agent has forgotten the task, the message starts a new one.
    const asking = await fetchTask(remote, last.taskId).catch(() => undefined);
    if (asking && isPaused(asking.status)) task.adopt(asking);

    turn.remember({ remote: { ...last, awaitsReply: false } });
  } else if (last?.taskId) {
    // The cancellation may have been lost, and an open task can keep its context busy.
    await cancelTask(remote, last.taskId);
  }

  return task.send(firstMessage(turn), last?.contextId);
}

function requestRecords({ isAttended }: RunningTurn, { message }: TaskStatus): StoredRecord[] {
  return requestsIn(message).flatMap((interaction): StoredRecord[] => [
    { type: "interaction", messageId: newId(), interaction },
    ...(isAttended
      ? []
      : [{ type: "answer", messageId: newId(), answer: denialOf(interaction) } as const]),
  ]);
}

/** A question in plain words ends the turn, and the user's next message is the reply. */
async function conclude(
  turn: RunningTurn,
  { describe }: Remote,
  status: TaskStatus,
  task: RemoteTask,
  output: Output,
): Promise<Ending> {
  const { remote } = turn.memory();
  const awaitsReply = isPaused(status);
  const failure = failures[status.state];

  if (remote) {
    turn.remember({
      remote: { ...remote, awaitsReply, taskId: awaitsReply ? task.id : undefined },
    });
  }

  if (failure) {
    const reason = describe(textOfParts(status.message?.parts ?? []));

    throw remoteFailure(`The remote agent could not finish. ${failure} ${reason}`.trim());
  }

  if (status.message) output.say(status.message);
  if (output.isEmpty && task.lastWords) output.say(task.lastWords);

  const remark = remarkAbout(status, output);
  if (remark) turn.emit(warning(remark));

  await giveResult(turn, output.answer);

  return "completed";
}

function remarkAbout(status: TaskStatus, { isEmpty }: Output): string | undefined {
  if (status.state === TaskState.TASK_STATE_AUTH_REQUIRED) {
    return "The remote agent needs an authorization. Give it, then send a message to go on.";
  }
  if (!isEmpty) return undefined;

  return isPaused(status)
    ? "The remote agent waits for more input."
    : "The remote agent's answer was empty.";
}
