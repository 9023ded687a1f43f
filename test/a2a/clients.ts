import { randomUUID } from "node:crypto";
import { SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
} from "@a2a-js/sdk/client";
import * as old from "a2a-sdk-0.3/client";
import { gate } from "../turns/fixtures.ts";

export const addressOf = (gateway, agent) =>
  `${gateway.url}/a2a/${encodeURIComponent(agent.name)}/`;

const fetchWith = (key) => (url, init) =>
  fetch(url, { ...init, headers: { ...init?.headers, authorization: `Bearer ${key}` } });

/** The official client of 1.0, from the agent's card. It takes and gives the JSON of the wire. */
export async function connect(gateway, { key }, agent) {
  const fetchImpl = fetchWith(key);
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(addressOf(gateway, agent));

  const requestOf = (content, { configuration, ...fields } = {}) =>
    SendMessageRequest.fromJSON({ message: messageOf(content, fields), configuration });

  async function* asJson(events) {
    for await (const event of events) yield StreamResponse.toJSON(event);
  }

  return {
    client,
    send: async (content, fields?) =>
      Task.toJSON(await client.sendMessage(requestOf(content, fields))),
    stream: (content, fields?, options?) =>
      asJson(client.sendMessageStream(requestOf(content, fields), options)),
    subscribe: (id) => asJson(client.resubscribeTask({ id, tenant: "" })),
    get: async (id, fields?) => Task.toJSON(await client.getTask({ id, tenant: "", ...fields })),
    cancel: async (id) => Task.toJSON(await client.cancelTask({ id, tenant: "" })),
  };
}

/** The official client as it was released for 0.3. */
export function connectOld(gateway, { key }, agent) {
  const fetchImpl = fetchWith(key);

  return new old.ClientFactory({
    transports: [new old.JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new old.DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(addressOf(gateway, agent));
}

export function messageOf(content, fields = {}) {
  const parts = typeof content === "string" ? [{ text: content }] : content;

  return { messageId: randomUUID(), role: "ROLE_USER", parts, ...fields };
}

/** One JSON-RPC request without a client. Gives the JSON-RPC response. */
export async function rpc(api, { name }, method, params, headers = {}) {
  const body = JSON.stringify({ jsonrpc: "2.0", id: "1", method, params });

  return (await api.raw("POST", `/a2a/${name}`, { body, headers })).body;
}

export const atOnce = { configuration: { returnImmediately: true } };

export async function collect(events) {
  const all = [];
  for await (const event of events) all.push(event);

  return all;
}

/** Reads up to the first event that fits, and leaves the stream open. */
export async function readUntil(events, fits) {
  const read = [];
  while (read.length === 0 || !fits(read.at(-1))) read.push((await events.next()).value);

  return read;
}

export const textsOf = ({ artifacts = [] }) =>
  artifacts.map(({ parts }) => parts.map(({ text }) => text).join(""));

/** The task that a client has once it has applied these events. */
export function applied(events) {
  const task = { artifacts: [] };

  for (const { task: whole, statusUpdate, artifactUpdate } of structuredClone(events)) {
    Object.assign(task, whole, statusUpdate && { status: statusUpdate.status });
    if (!artifactUpdate) continue;

    const { artifact, append } = artifactUpdate;
    const known = task.artifacts.find(({ artifactId }) => artifactId === artifact.artifactId);

    if (append) known.parts.push(...artifact.parts);
    else task.artifacts = [...task.artifacts.filter((other) => other !== known), artifact];
  }

  return task;
}

/** A model's reply that stops after its first piece until the test lets it go on. */
export function heldReply(first, rest = "") {
  const { open, opened } = gate();

  async function* text() {
    yield first;
    await opened;
    yield rest;
  }

  return { reply: { text: text() }, release: open };
}
