// A turn as an A2A task. The stream and the stored task are both written here, so that a client
// that applies the one's updates has the other.

import {
  type Artifact,
  type Message,
  type Part,
  Role,
  type StreamResponse,
  type Task,
  type TaskArtifactUpdateEvent,
  TaskState,
  type TaskStatus,
} from "@a2a-js/sdk";
import type { Interaction } from "../conversations/interactions.ts";
import {
  type MessagePage,
  statusTimeOf,
  type TurnSummary,
  type Update,
} from "../conversations/object.ts";
import { type Input, isFinal, type TurnRecord, type TurnStatus } from "../conversations/records.ts";
import { now } from "../platform/time.ts";
import { dataPart, textPart } from "./parts.ts";
import { requestParts } from "./requests.ts";

export interface TaskAddress {
  turnId: string;
  conversationId: string;
  projectId: string;
  contextId: string;
}

export const taskStates: Record<TurnStatus, TaskState> = {
  running: TaskState.TASK_STATE_WORKING,
  waiting: TaskState.TASK_STATE_INPUT_REQUIRED,
  completed: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  interrupted: TaskState.TASK_STATE_CANCELED,
};

/** AGW writes the ids that it makes for A2A without hyphens. */
export function compact(id: string): string {
  return id.replaceAll("-", "");
}

/** `metadata` is what it takes to open the task in the console or over the hub. */
export function bareTask(address: TaskAddress, status: TurnStatus, timestamp: string): Task {
  const { turnId, conversationId, projectId, contextId } = address;

  return {
    id: compact(turnId),
    contextId,
    status: { state: taskStates[status], timestamp, message: undefined },
    artifacts: [],
    history: [],
    metadata: { projectId, conversationId, turnId },
  };
}

/** What the agent says between two of its calls, or its result. */
interface Passage {
  id: string;
  text: string;
  isJson?: boolean;
}

interface Chunk extends Passage {
  append: boolean;
  lastChunk: boolean;
}

export class TaskView {
  readonly address: TaskAddress;
  /** The number of the last event taken. */
  cursor = 0;
  status: TurnStatus;
  pending: Interaction[] = [];

  readonly #taskId: string;
  /** If so, only the result is published: the way to it may hold answers that were refused. */
  readonly #producesResult: boolean;
  readonly #history: Message[] = [];
  readonly #passages: Passage[] = [];
  readonly #remarks: { messageId: string; text: string }[] = [];
  #open: Passage | undefined;
  #time: string;

  constructor(address: TaskAddress, turn: TurnSummary) {
    this.address = address;
    this.status = turn.status;
    this.#taskId = compact(address.turnId);
    this.#producesResult = turn.producesResult;
    this.#time = statusTimeOf(turn);
  }

  /** Takes the next records, and gives what they add to the artifacts. */
  take(records: TurnRecord[]): Chunk[] {
    const chunks: Chunk[] = [];

    for (const record of records) {
      switch (record.type) {
        case "text":
          if (!this.#producesResult) this.#write(record.messageId, record.text, chunks);
          break;
        case "input":
        case "steer":
          this.#history.push(this.#toUserMessage(record));
          this.#close(chunks);
          break;
        case "call":
        case "finished":
          this.#close(chunks);
          break;
        case "result": {
          const result = {
            id: record.messageId,
            text: record.text,
            isJson: record.format === "json",
          };
          this.#passages.push(result);
          chunks.push({ ...result, append: false, lastChunk: true });
          break;
        }
        case "interaction":
          if (!record.isSettled) this.pending.push(record.interaction);
          break;
        case "answer":
          this.pending = this.pending.filter(
            ({ interactionId }) => interactionId !== record.answer.interactionId,
          );
          break;
        case "warning":
        case "error":
          this.#remarks.push(record);
          break;
      }
    }

    return chunks;
  }

  /** Takes what the history does not tell. */
  catchUp(turn: TurnSummary, active: MessagePage["active"]): void {
    this.status = turn.status;
    this.#time = statusTimeOf(turn);
    this.cursor = active?.cursor ?? 0;
    this.take(active?.pending ?? []);
  }

  /** Takes an update of the turn, and gives the events that tell a client of it. */
  advance({ events, end }: Update): StreamResponse[] {
    this.cursor += events.length;

    const responses = this.take(events).map(
      (chunk): StreamResponse => ({
        payload: { $case: "artifactUpdate", value: this.#toArtifactUpdate(chunk) },
      }),
    );
    if (!end) return responses;

    this.status = end;
    this.#time = now();

    return [...responses, this.toStatusUpdate()];
  }

  toTask(historyLength = Number.POSITIVE_INFINITY): Task {
    return {
      ...bareTask(this.address, this.status, this.#time),
      status: this.#toStatus(),
      artifacts: this.#passages.map(toArtifact),
      history: historyLength > 0 ? this.#history.slice(-historyLength) : [],
    };
  }

  toStatusUpdate(): StreamResponse {
    const { contextId } = this.address;
    const value = {
      taskId: this.#taskId,
      contextId,
      status: this.#toStatus(),
      metadata: undefined,
    };

    return { payload: { $case: "statusUpdate", value } };
  }

  /** A reply that a crash has cut off goes on in a new message, but in the same passage. */
  #write(messageId: string, text: string, chunks: Chunk[]): void {
    const append = this.#open !== undefined;
    const last = chunks.at(-1);

    this.#open ??= { id: messageId, text: "" };
    this.#open.text += text;
    if (!append) this.#passages.push(this.#open);

    if (last?.id === this.#open.id) last.text += text;
    else chunks.push({ id: this.#open.id, text, append, lastChunk: false });
  }

  #close(chunks: Chunk[]): void {
    const id = this.#open?.id;
    const last = chunks.at(-1);
    if (id === undefined) return;

    if (last?.id === id) last.lastChunk = true;
    else chunks.push({ id, text: "", append: true, lastChunk: true });
    this.#open = undefined;
  }

  #toArtifactUpdate(chunk: Chunk): TaskArtifactUpdateEvent {
    return {
      taskId: this.#taskId,
      contextId: this.address.contextId,
      artifact: toArtifact(chunk),
      append: chunk.append,
      lastChunk: chunk.lastChunk,
      metadata: undefined,
    };
  }

  #toStatus(): TaskStatus {
    const [request] = this.pending;
    const remark = this.#remarks.at(-1);
    let message: Message | undefined;

    if (this.status === "waiting" && request) {
      message = this.#toMessage(Role.ROLE_AGENT, request.interactionId, requestParts(this.pending));
    } else if (isFinal(this.status) && remark) {
      const text = this.#remarks.map(({ text }) => text).join("\n");
      message = this.#toMessage(Role.ROLE_AGENT, remark.messageId, [textPart(text)]);
    }

    return { state: taskStates[this.status], timestamp: this.#time, message };
  }

  #toUserMessage({ messageId, givenId, parts }: Input): Message {
    const texts = parts.map((part) => (part.type === "text" ? part.text : `[file: ${part.name}]`));

    return this.#toMessage(Role.ROLE_USER, givenId ?? messageId, texts.map(textPart));
  }

  #toMessage(role: Role, messageId: string, parts: Part[]): Message {
    return {
      role,
      messageId,
      parts,
      taskId: this.#taskId,
      contextId: this.address.contextId,
      metadata: undefined,
      extensions: [],
      referenceTaskIds: [],
    };
  }
}

function toArtifact({ id, text, isJson }: Passage): Artifact {
  const part = isJson ? dataPart(JSON.parse(text)) : textPart(text);

  return {
    artifactId: id,
    name: "",
    description: "",
    parts: [part],
    metadata: undefined,
    extensions: [],
  };
}
