// What is stored of a turn when it is admitted.

import { summarize } from "../conversations/input.ts";
import type { StartRequest } from "../conversations/object.ts";
import type { StoredRecord } from "../conversations/records.ts";
import { newId } from "../platform/ids.ts";
import { now } from "../platform/time.ts";
import type { Admission } from "./host.ts";
import { storeFiles } from "./storage/bulk.ts";
import type { Sql } from "./storage/sql.ts";
import type { Store, Turn } from "./storage/store.ts";

export function newTurn(
  store: Store,
  request: StartRequest,
  admitted: Omit<Admission, "engine">,
): Turn {
  const { agentId, permissionMode, input } = request;
  const previous = store.lastTurn;

  return {
    ...admitted,
    id: request.turnId,
    number: (previous?.number ?? 0) + 1,
    caller: request.caller,
    traceId: request.traceId,
    agentId,
    status: "running",
    permissionMode,
    nextPermissionMode: permissionMode,
    mode: store.memoryOf(agentId).mode,
    isAttended: !request.isUnattended && !(request.resultOnly && admitted.producesResult),
    attempts: 0,
    startTime: now(),
    inputMessageId: input.messageId,
    inputSummary: summarize(input, 200),
    firstPage: (previous?.lastPage ?? 0) + 1,
    firstMessage: previous ? previous.firstMessage + previous.messageCount : 1,
    messageCount: 1,
    stepCount: 0,
  };
}

export function hasFiles({ input, oneOff }: StartRequest): boolean {
  const parts = [input, ...(oneOff?.earlier ?? [])].flatMap(({ parts }) => parts);

  return parts.some(({ type }) => type === "file");
}

export function openingRecords(sql: Sql, { input, oneOff }: StartRequest): StoredRecord[] {
  const earlier = (oneOff?.earlier ?? []).map(
    (message): StoredRecord => ({ type: "earlier", ...message, ...storeFiles(sql, message) }),
  );

  return [
    ...(oneOff ? [{ type: "brief", ...oneOff.brief } as const] : []),
    ...earlier,
    { type: "input", ...storeFiles(sql, input) },
    { type: "started", messageId: newId() },
  ];
}
