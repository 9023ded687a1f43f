// One gateway from its first start, so these tests run in order.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { readUpTo, startBy, waysIn } from "../auth/ways-in.ts";
import type { Caller } from "../support/api.ts";
import { startGatewayWithClock } from "../support/clock.ts";
import { createTap, useFakeProvider } from "../support/fake-provider/index.ts";
import { addAgent, historyOf, inputOf, openHub } from "../support/hub.ts";
import { startLibsqlServer } from "../support/libsql-server.ts";

const provider = useFakeProvider();
const database = await startLibsqlServer();

let gateway: Awaited<ReturnType<typeof startGatewayWithClock>>;
let api: Caller;
let agent: { id: string; name: string };

const answerAll = async () => {};
const dropAll = (response) => new Promise(() => response.destroy());
const mentions = (requests, text) => JSON.stringify(requests).includes(text);
const start = (way) => startBy(way, gateway, api, agent, "Count");
const finishedCount = () => gateway.logs.filter((line) => line.includes("turn-finished")).length;

beforeAll(async () => {
  gateway = await startGatewayWithClock(database.settings);
});
afterEach(() => {
  database.beforeAnswer = answerAll;
});
afterAll(() => gateway?.stop().finally(database.stop));

/** Runs turns on the hub and on each other way in up to "One ". Each listener gives what follows. */
async function listenEverywhere() {
  const hub = await openHub(gateway, api);
  const taps = [];
  provider.script(() => {
    taps.push(createTap());
    taps.at(-1).send("One ");

    return { text: taps.at(-1) };
  });

  async function listen(way) {
    if (way) return readUpTo(await start(way), "One ");

    const turnId = await hub.start(agent, "Count");
    await hub.until(() => hub.turn(turnId).text);

    return async () =>
      JSON.stringify(await Promise.race([hub.finished(turnId), hub.closed.then(String)]));
  }

  const listeners = await Promise.all([undefined, ...waysIn].map(listen));

  return { hub, taps, readRest: () => Promise.all(listeners.map((read) => read())) };
}

/** A socket that has started a turn, and reads nothing until it is resumed. */
async function startUnread({ projectId }) {
  const headers = { authorization: `Bearer ${api.key}` };
  const socket = new WebSocket(`${gateway.url}/api/hubs/exec`, { headers });
  const [conversationId, turnId] = [randomUUID(), randomUUID()];
  const commands = [
    { type: "SettingCommand", conversationId, projectId },
    {
      type: "ExecCommand",
      conversationId,
      turnId,
      agentId: agent.id,
      agentType: 0,
      input: inputOf("Hi"),
    },
  ];
  const records = [
    { protocol: "json", version: 1 },
    ...commands.map((command) => ({ type: 1, target: "DispatchCommand", arguments: [command] })),
  ];
  let received = "";

  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  socket.on("message", (data) => (received += data)).pause();
  socket.send(records.map((record) => `${JSON.stringify(record)}\x1e`).join(""));

  return { socket, projectId, conversationId, received: () => received };
}

test("a migration that a kill has cut off, and that still arrives, is applied once", async () => {
  const held = [];
  database.beforeAnswer = (_, requests) =>
    mentions(requests, "insert into applied_migrations") && new Promise((go) => held.push(go));
  const ready = () => fetch(`${gateway.url}/api/health/ready`).then(({ status }) => status, String);

  const cutOff = ready();
  await expect.poll(() => held.length).toBe(1);
  await gateway.restart();

  const racing = [ready(), ready(), ready()];
  await expect.poll(() => held.length).toBe(4);
  database.beforeAnswer = answerAll;
  for (const go of held) go();

  expect(await cutOff).not.toBe(200);
  expect(await Promise.all(racing)).toEqual([200, 200, 200]);

  api = await gateway.admin();
  agent = await addAgent(api, provider);
});

test("while the database is down, every way in refuses a turn and says why", async () => {
  const hub = await openHub(gateway, api);
  database.beforeAnswer = dropAll;

  const answers = await Promise.all([
    hub.start(agent, "Hi").catch(String),
    api.get("/api/agents").catch(String),
    ...waysIn.map(async (way) => (await start(way)).text()),
  ]);
  database.beforeAnswer = answerAll;

  expect(answers).toEqual(answers.map(() => expect.stringContaining("database is not available")));
  expect(provider.requests).toEqual([]);
  expect((await hub.run(agent, "Hi")).status).toBe("completed");
});

test("listeners whose access is due for a check wait out an outage, and lose nothing", async () => {
  const { taps, readRest } = await listenEverywhere();
  const before = finishedCount();

  database.beforeAnswer = dropAll;
  await gateway.moveClock(61);
  for (const tap of taps) tap.end("two");

  await expect.poll(finishedCount).toBeGreaterThanOrEqual(before + taps.length);
  database.beforeAnswer = answerAll;

  expect(await readRest()).toEqual(taps.map(() => expect.stringContaining("two")));
});

test("a provider that stalls fails each turn by name, and its requests are dropped", async () => {
  const { hub, taps, readRest } = await listenEverywhere();

  // In steps, so that the socket's pings keep up with the clock.
  for (const seconds of [140, 140, 20]) {
    await hub.connection.invoke("GetExecutionProvider");
    await gateway.moveClock(seconds);
  }
  await Promise.all(provider.requests.map(({ closed }) => closed));

  expect(await readRest()).toEqual(
    taps.map(() => expect.stringContaining("sent nothing for 300 s")),
  );
});

test("clients that read nothing hold up no turn, and get all of it when they do read", async () => {
  const long = Array(100).fill("word ".repeat(2000));
  provider.script(() => ({ text: [...long, "The end."] }));
  const before = finishedCount();

  const unread = await startUnread(await openHub(gateway, api));
  const responses = await Promise.all(waysIn.map(start));
  await expect.poll(finishedCount).toBeGreaterThanOrEqual(before + 1 + waysIn.length);

  unread.socket.resume();
  await expect.poll(() => unread.received().includes("agw-turn-finished")).toBe(true);
  const texts = [unread.received(), ...(await Promise.all(responses.map((one) => one.text())))];

  for (const text of texts) {
    expect(text.split("word ").length).toBeGreaterThan(200_000);
    expect(text.includes("The end.")).toBe(true);
  }
});

test("a socket is dropped after 150 s without a ping, and its turn goes on", async () => {
  const tap = createTap();
  provider.script({ text: tap });
  const silent = await startUnread(await openHub(gateway, api));
  silent.socket.resume();

  for (const [seconds, word] of [
    [0, "One "],
    [120, "two "],
  ]) {
    await gateway.moveClock(seconds);
    tap.send(word);
    await expect.poll(silent.received).toContain(word);
  }

  await gateway.moveClock(61);
  tap.end("three");
  await once(silent.socket, "close");

  expect(silent.received()).toContain("no ping for 150 s");
  await expect.poll(async () => (await historyOf(api, silent)).text).toBe("One two three");
});

test("a start that the database took without confirming it leaves no running turn listed", async () => {
  await gateway.restart();
  const hub = await openHub(gateway, api);
  const rows = () =>
    gateway.query("select last_status from conversations where id = ?", hub.conversationId);
  const rounds = [];

  // The janitor's alarm, a minute ahead by this clock, is due at once.
  await gateway.moveClock(-60);
  database.beforeAnswer = async (response, requests) => {
    if (mentions(requests, 'insert into \\"turns\\"')) response.destroy();
    if (mentions(requests, "order by random()")) await new Promise((go) => rounds.push(go));
  };

  await expect(hub.start(agent, "Hi")).rejects.toThrow("database is not available");
  expect(await rows()).toEqual([["running"]]);

  await expect.poll(() => rounds.length).toBe(1);
  await gateway.query(
    "update conversations set update_time = '2020' where id = ?",
    hub.conversationId,
  );
  rounds[0]();

  await expect.poll(rows).toEqual([]);
});
