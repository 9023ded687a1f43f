// The methods of A2A over durable turns. The library's own handler keeps a task's events in memory,
// where a request that reaches another isolate would not find them.

import {
  AgentCard,
  type SendMessageRequest,
  type StreamResponse,
  type Task,
  TaskState,
} from "@a2a-js/sdk";
import {
  PushNotificationNotSupportedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { followTurn } from "../conversations/following.ts";
import { callConversation, type Update } from "../conversations/object.ts";
import { isFinal } from "../conversations/records.ts";
import { letGoOf } from "../platform/room.ts";
import { toA2aError } from "./errors.ts";
import { listTasks } from "./listing.ts";
import { type Sent, send } from "./sending.ts";
import { type Call, findTask, keyOf, readTask } from "./tasks.ts";

/** `params` are the request's, as they came. The library holds them until the answer has ended. */
export function createHandler(call: Call, params: object): A2ARequestHandler {
  async function sendAndLetGo(request: SendMessageRequest): Promise<Sent> {
    const sent = await send(call, request);
    letGoOf(request);
    letGoOf(params);

    return sent;
  }

  // The library sends the text of a method's error. Those of a stream do not pass through it.
  const fail = (error: unknown): never => {
    throw toA2aError(error, call.services.log);
  };
  const noPush = (): Promise<never> => Promise.reject(new PushNotificationNotSupportedError());

  return {
    sendMessage: (request) =>
      sendAndLetGo(request)
        .then((sent) => waitFor(call, sent))
        .catch(fail),
    async *sendMessageStream(request): AsyncGenerator<StreamResponse> {
      yield* streamOf(call, await sendAndLetGo(request));
    },
    resubscribe: ({ id }) => subscribe(call, id),
    getTask: ({ id, historyLength }) => getTask(call, id, historyLength).catch(fail),
    listTasks: (request) => listTasks(call, request).catch(fail),
    cancelTask: ({ id }) => cancel(call, id).catch(fail),

    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,

    // The transports ask for the card only to learn whether they may stream.
    getAgentCard: async () => AgentCard.fromJSON({ capabilities: { streaming: true } }),
    getAuthenticatedExtendedAgentCard: () =>
      Promise.reject(new UnsupportedOperationError("This agent has no extended card.")),
  };
}

async function waitFor(call: Call, sent: Sent): Promise<Task> {
  const { view, following, configuration } = sent;

  if (configuration?.returnImmediately) await following?.updates.cancel();
  else for await (const update of updatesOf(call, sent)) view.advance(update);

  return view.toTask(configuration?.historyLength);
}

async function* streamOf(call: Call, sent: Sent): AsyncGenerator<StreamResponse> {
  const { view, following, configuration } = sent;
  const task = view.toTask(configuration?.historyLength);

  if (following && task.status) task.status.state = TaskState.TASK_STATE_SUBMITTED;
  yield { payload: { $case: "task", value: task } };
  yield view.toStatusUpdate();

  for await (const update of updatesOf(call, sent)) yield* view.advance(update);
}

async function* subscribe(call: Call, id: string): AsyncGenerator<StreamResponse> {
  const view = await readTask(call, await findTask(call, id));
  if (isFinal(view.status)) {
    throw new UnsupportedOperationError("That task has ended. Get it instead.");
  }

  yield { payload: { $case: "task", value: view.toTask() } };
  if (view.status === "waiting") yield view.toStatusUpdate();

  for await (const update of updatesOf(call, { view })) yield* view.advance(update);
}

/** Until the task ends or needs input. A caller who leaves does not stop it. */
function updatesOf(call: Call, { view, following }: Sent): AsyncIterable<Update> | Update[] {
  const { turnId, conversationId } = view.address;
  const { services, caller, signal } = call;

  return view.status === "running"
    ? followTurn(services, caller, {
        turnId,
        conversationId,
        cursor: view.cursor,
        signal,
        following,
      })
    : [];
}

async function getTask(call: Call, id: string, historyLength?: number): Promise<Task> {
  const view = await readTask(call, await findTask(call, id));

  return view.toTask(historyLength);
}

/** Cancelling again changes nothing, and is no error. */
async function cancel(call: Call, id: string): Promise<Task> {
  const address = await findTask(call, id);
  const status = await callConversation(
    call.services.env,
    keyOf(call, address),
    "interrupt",
    address.turnId,
  );
  if (status !== "interrupted") throw new TaskNotCancelableError("That task has ended.");

  return (await readTask(call, address)).toTask();
}
