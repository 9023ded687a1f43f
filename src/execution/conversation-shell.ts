import { DurableObject } from "cloudflare:workers";
import { confirmAccess } from "../conversations/access.ts";
import { suspectAfterMs, wakeJanitor } from "../conversations/erasure.ts";
import {
  type ConversationApi,
  type ConversationObject,
  type HubObject,
  keyFromName,
  type Method,
  type ResultOf,
} from "../conversations/object.ts";
import { type Env, objectNamed } from "../platform/env.ts";
import { createLog } from "../platform/log.ts";
import { type Outcome, settle } from "../platform/outcome.ts";
import { createServices } from "../platform/services.ts";
import { isOutage } from "../platform/sql/drivers.ts";
import { createRunners } from "../runners/jobs.ts";
import { type Calls, Conversation } from "./conversation.ts";
import { admit, readmit } from "./directory/admission.ts";
import {
  dropStrays,
  isMarkedForErasure,
  markRunning,
  removeRows,
  updateIndex,
} from "./directory/index-rows.ts";
import type { Host } from "./host.ts";
import type { SqlValue } from "./storage/sql.ts";

/** Puts a `Conversation` into a Durable Object. */
export class ConversationShell extends DurableObject<Env> implements ConversationObject {
  readonly #conversation = new Conversation(createHost(this.ctx, this.env));

  call<Name extends Method>(
    method: Name,
    parameters: Parameters<ConversationApi[Name]>,
  ): Promise<Outcome<ResultOf<Name>>> {
    const calls: Calls = this.#conversation;

    return settle(createLog(), () => calls[method](...parameters));
  }

  override async alarm(): Promise<void> {
    // The next alarm is set by now, so the platform's own retries are not needed.
    await settle(createLog(), () => this.#conversation.watch());
  }
}

function createHost({ id, storage }: DurableObjectState, env: Env): Host {
  // An object that an alarm has woken is not told its name, so that is stored with the alarm.
  const name = id.name ?? storage.kv.get<string>("name");
  if (!name) throw new Error("A conversation is addressed by name.");

  const key = keyFromName(name);
  const services = createServices(env, createLog());
  const { database } = services;

  /** A write that got no answer may have been made, and then lists a turn that does not run. */
  async function repairLater(error: unknown): Promise<never> {
    if (isOutage(error)) await wakeJanitor(env, suspectAfterMs);

    throw error;
  }

  return {
    conversationId: key.conversationId,
    sql: {
      run: <Row>(query: string, ...parameters: SqlValue[]) =>
        storage.sql.exec(query, ...parameters).toArray() as Row[],
      durable: () => storage.sync(),
    },
    setAlarm(time): void {
      if (storage.kv.get("name") === undefined) storage.kv.put("name", name);
      void storage.setAlarm(time);
    },
    wipe: () => storage.deleteAll(),
    ring: (hub) => objectNamed<HubObject>(env.HUBS, hub).ring(key.conversationId),
    endJobs: (jobs) => createRunners(services, key.ownerId).end(jobs),
    log: createLog,

    directory: {
      admit: (request) =>
        admit({ ...services, log: createLog(request.traceId) }, key, request).catch(repairLater),
      readmit: (turn) => readmit({ ...services, log: createLog(turn.traceId) }, key, turn),
      confirm: (caller) => confirmAccess(database, caller, key),
      markRunning: () => markRunning(database, key).catch(repairLater),
      update: (entry) => updateIndex(database, key, entry),
      dropStrays: (openTurnId, isStored) => dropStrays(database, key, openTurnId, isStored),
      isMarkedForErasure: () => isMarkedForErasure(database, key),
      remove: () => removeRows(database, key),
    },
  };
}
