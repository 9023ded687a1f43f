import type { Message, MessagePage, MessageQuery } from "../conversations/object.ts";
import { type BlobRef, isDelta, type StoredRecord } from "../conversations/records.ts";
import { MiB } from "../platform/bytes.ts";
import { bulkOf, loadBulk } from "./storage/bulk.ts";
import type { Store, Turn } from "./storage/store.ts";
import { TurnLog } from "./storage/turn-log.ts";

/** A page ends early, with at least one message, rather than hold more characters than this. */
const maxPageLength = 8 * MiB;

/** The room beside an input that fills a page, which would otherwise come anew with each message. */
const minLengthBesideInput = 1 * MiB;

/**
 * An answer from an object may have 32 MiB. If one message and its turn's input have more characters
 * than this, the input comes along without its files. The page that it lies on has them.
 */
const maxLoneLength = 24 * MiB;

const historyTypes = [
  "input",
  "steer",
  "text",
  "reasoning",
  "call",
  "call-result",
  "todos",
  "warning",
  "result",
  "error",
] as const;

function isInHistory(
  record: StoredRecord,
): record is StoredRecord & { type: (typeof historyTypes)[number] } {
  return historyTypes.some((type) => type === record.type);
}

/** Joins a turn's records into the messages that its followers have put together from the stream. */
export function messagesOf(turn: Turn, records: readonly StoredRecord[]): Message<BlobRef>[] {
  const messages = new Map<string, Message<BlobRef>>();
  let time = turn.startTime;
  let stepIndex: number | null = null;

  for (const record of records) {
    if ("time" in record && record.type !== "steer-queued") time = record.time;
    if (record.type === "request" && record.purpose === "step") stepIndex = (stepIndex ?? -1) + 1;
    if (!isInHistory(record)) continue;

    const number = turn.firstMessage + messages.size;
    const message = messages.get(record.messageId) ?? {
      number,
      turnId: turn.id,
      stepIndex,
      time,
      records: [],
    };
    messages.set(record.messageId, message);

    const last = message.records.at(-1);
    if (!isDelta(record)) message.records.push(record);
    else if (last?.type === record.type) last.text += record.text;
    else
      message.records.push({ type: record.type, messageId: record.messageId, text: record.text });
  }

  return [...messages.values()];
}

type Page = Omit<MessagePage, "active">;

export function readMessages(store: Store, query: MessageQuery): Page {
  const page: Page = { messages: [], turns: [], hasMore: false };
  const loaded = new Map<Message<BlobRef>, Message>();
  let length = 0;
  let maxLength = maxPageLength;

  function load(message: Message<BlobRef>, omitsFiles = query.omitsFiles): Message {
    const result = loaded.get(message) ?? {
      ...message,
      records: message.records.map((record) => loadBulk(store.sql, record, omitsFiles)),
    };
    loaded.set(message, result);

    return result;
  }

  for (const { turn, all, message } of walk(store, query)) {
    // A turn's input and results come along with any of its messages.
    const isNewTurn = page.turns.at(-1)?.turn !== turn;
    const input = query.omitsTurnInputs ? undefined : all[0];
    const results = isNewTurn ? all.filter(({ records }) => records[0]?.type === "result") : [];

    for (const added of new Set([message, ...(isNewTurn && input ? [input] : []), ...results])) {
      if (!loaded.has(added)) length += lengthOf(added);
    }
    if (input && page.messages.length === 0) {
      maxLength = Math.max(maxLength, lengthOf(input) + minLengthBesideInput);
    }

    page.hasMore =
      page.messages.length === query.limit || (page.messages.length > 0 && length > maxLength);
    if (page.hasMore) break;

    page.messages.push(load(message));
    if (!isNewTurn) continue;

    page.turns.push({
      turn,
      input: input && load(input, query.omitsFiles || length > maxLoneLength),
      results: results.map((result) => load(result)),
      hasProcess: all.length > 1 + results.length,
    });
  }

  if (query.direction === "older") {
    page.messages.reverse();
    page.turns.reverse();
  }

  return page;
}

/** Every message beyond the cursor, in the query's direction. It reads one turn at a time. */
function* walk(
  store: Store,
  { direction, cursor, turnId }: MessageQuery,
): Generator<{ turn: Turn; all: Message<BlobRef>[]; message: Message<BlobRef> }> {
  const step = direction === "newer" ? 1 : -1;
  const start = cursor === undefined ? (step > 0 ? 1 : Number.MAX_SAFE_INTEGER) : cursor + step;

  let turn = turnId ? store.turnById(turnId) : store.turnByNumber(store.turnNumberAt(start));

  while (turn) {
    const all = messagesOf(turn, new TurnLog(store.sql, turn).records());

    for (const message of step > 0 ? all : all.toReversed()) {
      if ((message.number - start) * step >= 0) yield { turn, all, message };
    }

    turn = turnId ? undefined : store.turnByNumber(turn.number + step);
  }
}

function lengthOf({ records }: Message<BlobRef>): number {
  return records.reduce((sum, record) => sum + bulkOf(record), JSON.stringify(records).length);
}
