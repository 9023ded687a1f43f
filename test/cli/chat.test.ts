import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { createTap } from "../support/fake-provider/index.ts";
import { builtIn, calling, useTurns } from "../turns/fixtures.ts";
import { newFolder, reaching } from "./command.ts";
import { inTerminal, keys } from "./terminal.ts";

const { server, provider, newAgent, agentWith, resultsSent } = useTurns();

const open = (words, options?) => inTerminal(words, { env: reaching(server), ...options });
const pay = { run: ({ to }) => `Paid ${to}.` };
const said = () => provider.requests.map(({ messages }) => messages.at(-1).text);

beforeAll(() => newAgent({ name: "helper", tools: builtIn("ask_user_question") }));

test("a chat keeps its history, takes a paste as one message, and outlives a failed turn", async () => {
  const cwd = newFolder();
  writeFileSync(join(cwd, "my notes.txt"), "Buy milk");
  provider.script(
    "Hello \x1b]0;owned\x07.",
    { status: 400, message: "Too odd" },
    "Three.",
    "Four.",
  );
  const terminal = open(["chat"], { cwd });

  await terminal.say("Hi");
  await terminal.shows("> Hi\nHello ␛]0;owned␇.\n");
  await terminal.say("\x1b[200~one\r\ttwo\x1b[201~\\\rthree");
  await terminal.shows("Too odd");
  await terminal.say(keys.up.repeat(4));
  await terminal.shows("Three.");
  await terminal.say("/file 'my notes.txt'");
  await terminal.shows("goes with the next message");
  await terminal.say("/etc/hosts is what?");
  await terminal.shows(/Four\.\n\n>$/);
  terminal.type(keys.ctrlD);

  expect(await terminal.ended).toBe(0);
  expect(said().slice(0, 2)).toEqual(["Hi", "one\n\ttwo\nthree"]);
  expect(said()[2]).toMatch(/Hi$/);
  expect(said()[3]).toMatch(/Buy milk.*\/etc\/hosts is what\?/s);
  expect(terminal.raw).not.toContain("\x1b]0;");
  expect(terminal.text()).toMatch(/agw attach [\w-]{36}$/);
});

test("each call is approved or denied by itself, and typing ahead approves none", async () => {
  const { agent, mcp } = await agentWith({ pay });
  let reply: (calls: object) => void;
  provider.script(
    () =>
      new Promise((resolve) => {
        reply = resolve;
      }),
    "Done.",
  );
  const terminal = open(["chat", agent.name]);

  await terminal.say("Pay them");
  await expect.poll(() => provider.requests.length).toBe(1);
  terminal.type("and");
  reply(calling(["pay", { to: "Ann\u202e" }], ["pay", { to: "Bob" }]));
  await terminal.shows("• pay");
  terminal.type(keys.enter);

  await terminal.shows(/"to": "Ann\\u202e".*● Allow once/s);
  terminal.type(keys.up + keys.enter);
  await terminal.shows(/"to": "Bob".*● Allow once/s);
  terminal.type(keys.enter);

  await terminal.shows(/↳ Paid Bob\..*Done\.\n\n> and$/s);
  expect(mcp.calls).toHaveLength(1);
});

test("in agw run too, what was typed ahead approves nothing", async () => {
  const { agent, mcp } = await agentWith({ pay });
  const tap = createTap();
  provider.script({ ...calling("pay"), text: tap }, "Done.");
  const terminal = open(["run", agent.name, "Pay"]);

  tap.send("Well");
  await terminal.shows("Well");
  terminal.type(`ls${keys.enter}pwd`);
  tap.end(".");
  await terminal.shows("• pay");

  // This Enter falls within the pause that a question waits for.
  await sleep(200);
  terminal.type(keys.enter);

  await terminal.shows("● Allow once");
  terminal.type(keys.up + keys.enter);

  expect(await terminal.ended).toBe(0);
  expect(mcp.calls).toEqual([]);
});

test.each([
  ["ask", /● Allow once\n.*○ Deny\n/],
  ["same-arguments", /● Allow these arguments from now on.*\n.*○ Deny\n/],
])("with --permissions %s, an approval offers only what it will grant", async (mode, offer) => {
  const { agent } = await agentWith({ pay });
  provider.script(calling("pay"), "Done.");
  const terminal = open(["run", agent.name, "Pay", "--permissions", mode]);

  await terminal.shows(offer);
  terminal.type(keys.enter);

  expect(await terminal.ended).toBe(0);
});

test("what is pasted during a turn keeps its lines", async () => {
  const tap = createTap();
  provider.script({ text: tap }, "Seen.");
  const terminal = open(["chat", "helper"]);

  await terminal.say("Wait");
  tap.send("Well");
  await terminal.shows("Well");
  terminal.type("if x:\r\tgo()\r");

  // Nothing is echoed during a turn, so nothing shows when the paste has arrived.
  await sleep(100);
  tap.end(".");
  await terminal.shows("go()");
  terminal.type(keys.enter);
  await terminal.shows("Seen.");

  expect(said()[1]).toBe("if x:\n\tgo()");
});

test("questions are answered by a choice, by several, and in one's own words", async () => {
  const options = ["Red", "Blue"].map((label) => ({ label, description: `${label}\x1b[2J` }));
  const questions = [
    { question: "Wall?", header: "Wall", options },
    { question: "Doors?", header: "Doors", options, multiSelect: true },
  ];
  provider.script(calling(["ask_user_question", { questions }]), "Noted.");
  const terminal = open(["run", "helper", "Paint"]);

  await terminal.shows(/Wall\?\n.*● Red/);
  terminal.type(keys.down + keys.enter);
  await terminal.shows(/Doors\?\n.*Red/);
  terminal.type(` ${keys.up} ${keys.enter}`);
  await terminal.shows("Your answer");
  terminal.type(`Green${keys.enter}`);

  expect(await terminal.ended).toBe(0);
  expect(resultsSent()[0]).toMatch(/Wall\?.*Blue.*Doors\?.*Red, Green/s);
  expect(terminal.raw).not.toContain("\x1b[2J");
});

test("Ctrl-C stops a turn, at an approval too, then clears the line, and then leaves", async () => {
  const { agent, mcp } = await agentWith({ pay });
  provider.script({ text: "Once upon", end: "stall" }, calling("pay"));
  const terminal = open(["chat", agent.name]);

  await terminal.say("Tell");
  await terminal.shows("Once upon");
  terminal.type(keys.ctrlC);
  await terminal.shows("Once upon\nStopped.");
  await provider.requests[0].closed;

  await terminal.say("Pay");
  await terminal.shows("Allow once");
  terminal.type(keys.ctrlC);
  await terminal.shows(/Run pay.*Stopped\.\n\n>$/s);

  terminal.type("never mind");
  await terminal.shows(/> never mind$/);
  terminal.type(keys.ctrlC);
  await terminal.shows(/\n>$/);
  terminal.type(keys.ctrlC);

  expect(await terminal.ended).toBe(0);
  expect(mcp.calls).toEqual([]);
});

test("Ctrl-D leaves a turn running, and attach takes it up with nothing missing or doubled", async () => {
  const tap = createTap();
  provider.script({ text: tap }, "Welcome back.");
  const first = open(["chat", "helper"]);

  await first.say("Count");
  tap.send("one ");
  await first.shows("one");
  first.type(keys.ctrlD);
  expect(await first.ended).toBe(0);

  tap.send("two ");
  const second = open(["attach"]);
  await second.shows("one two");
  tap.end("three");

  await second.say("Hello again");
  await second.shows("> Count\none two three\n\n> Hello again\nWelcome back.");
});

test("a question closes when another device answers it", async () => {
  const { agent } = await agentWith({ pay });
  provider.script(calling(["pay", { to: "Cy" }]), "Done.");
  const client = createClient({ url: server.gateway.url, key: server.api.key });
  const turn = client.run({ agentId: agent.id, input: "Pay" });
  await expect.poll(() => turn.pendingInteractions).toHaveLength(1);

  const terminal = open(["attach", turn.conversationId]);
  await terminal.shows("Allow once");
  await turn.answer(turn.pendingInteractions[0], { approved: true });

  await terminal.shows(/no longer needs an answer.*Paid Cy.*Done\.\n\n>$/s);
});
