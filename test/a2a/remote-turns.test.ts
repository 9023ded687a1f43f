import { randomUUID } from "node:crypto";
import { Message } from "@a2a-js/sdk";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { historyOf, inputOf } from "../support/hub.ts";
import {
  approve,
  calling,
  dataContent,
  gate,
  requestsOf,
  textContent,
  useTurns,
} from "../turns/fixtures.ts";
import { addressOf } from "./clients.ts";
import { bearer, remoteAgentBody, startRemote } from "./remote-server.ts";

const { server, provider, connect, newAgent, agentWith, resultsSent } = useTurns();

const never = new Promise(() => {});

async function withRemote(script, options = {}) {
  const remote = await startRemote(script, options);
  const credentials = options.key && bearer(remote.url, options.key);
  const agent = await server.api.post(
    "/api/agents",
    remoteAgentBody({ cardUrl: remote.url, credentials }),
  );

  return { remote, agent, hub: await connect() };
}

const complete = (agent, fields) =>
  new OpenAI({ baseURL: `${server.gateway.url}/v1`, apiKey: server.api.key }).chat.completions
    .create({ model: agent.name, messages: [{ role: "user", content: "Go" }], ...fields })
    .then(({ choices }) => choices[0].message.content);

/** A script that stops in the middle of its artifact until `open` is called. */
function halting() {
  const { open, opened } = gate();

  async function script({ begin, artifact, status }) {
    begin();
    artifact("a", "One, ");
    await opened;
    artifact("a", "two.", true);
    artifact("b", "Three.");
    status("completed");
  }

  return { script, open };
}

test("a permission mode that the agent cannot honour is refused, and leaves no record", async () => {
  const { agent } = await withRemote(halting().script);
  const hub = await connect({ permissionMode: "alwaysAsk" });

  await expect(hub.start(agent, "Go")).rejects.toThrow(/4000001.*alwaysAsk/);
  await expect(historyOf(server.api, hub)).rejects.toMatchObject({ code: 4040007 });
});

async function afterRestart({ conversationId }, turnId) {
  const hub = await connect({ conversationId });
  await hub.dispatch("SubscribeTurn", { turnId });

  return hub;
}

describe.for([
  { version: "1.0" },
  { version: "1.0", binding: "HTTP+JSON" },
  { version: "1.0", streaming: false },
  { version: "0.3" },
  { version: "0.3", streaming: false },
])("with a remote agent of %o", (options) => {
  test("a turn survives a broken connection, and the next goes on in its context", async () => {
    const { script, open } = halting();
    const { remote, agent, hub } = await withRemote(script, { ...options, key: "a-remote-key" });

    const turnId = await hub.start(agent, "Count");
    await hub.until(() => hub.turn(turnId).text === "One, ");
    remote.dropConnections();
    open();

    expect(await hub.finished(turnId)).toMatchObject({
      status: "completed",
      text: "One, two.\n\nThree.",
    });
    expect((await hub.run(agent, "Again")).text).toBe("One, two.\n\nThree.");

    const [first, second, ...more] = remote.received;
    expect([second.contextId, more]).toEqual([first.contextId, []]);
    expect(second.taskId).not.toBe(first.taskId);
  });

  test("a question ends the turn, and the next message answers it in the same task", async () => {
    const { remote, agent, hub } = await withRemote(({ begin, artifact, status }, count) => {
      begin();
      artifact(`a${count}`, count === 1 ? "Two flights." : "Booked.");
      status(...(count === 1 ? ["input-required", "Which one?"] : ["completed", "Booked."]));
    }, options);

    expect(await hub.run(agent, "Book")).toMatchObject({
      status: "completed",
      text: "Two flights.\n\nWhich one?",
    });
    expect((await hub.run(agent, "The first")).text).toBe("Booked.");
    expect(remote.received[1].taskId).toBe(remote.received[0].taskId);
  });

  test("a stop cancels the task", async () => {
    const { remote, agent, hub } = await withRemote(halting().script, options);
    const turnId = await hub.start(agent, "Count");

    await hub.until(() => hub.turn(turnId).text);
    await hub.dispatch("Interrupt", { turnId });
    await expect.poll(() => remote.canceled).toEqual([remote.received[0].taskId]);
  });
});

describe("a remote agent", () => {
  test("gets files, and may answer with a bare message", async () => {
    const { remote, agent, hub } = await withRemote(({ reply }) => reply("Seen."));

    expect((await hub.run(agent, [textContent("Read"), dataContent("a.txt", "abc")])).text).toBe(
      "Seen.",
    );
    expect(Message.toJSON(remote.received[0].message).parts).toEqual([
      { text: "Read" },
      { raw: btoa("abc"), filename: "a.txt", mediaType: "text/plain" },
    ]);
  });

  test("has its progress shown as reasoning, and its data and files as Markdown", async () => {
    const { agent, hub } = await withRemote(({ begin, status, artifact }) => {
      begin();
      status("working", "Searching");
      artifact("a", "Draft");
      artifact("a", [{ data: { n: 1 } }]);
      artifact("b", [{ url: "https://files.example.com/a b", filename: "[x]" }]);
      artifact("c", [{ raw: "/9j/", filename: "p.jpg", mediaType: "image/jpeg" }]);
      status("completed");
    });

    const { text, reasoning } = await hub.run(agent, "Go");

    expect(reasoning).toBe("Searching");
    expect(text.trim().split(/\n\n+/)).toEqual([
      "Draft",
      '```json\n{\n  "n": 1\n}\n```',
      "[\\[x\\]](<https://files.example.com/a%20b>)",
      "(p.jpg is not shown: it is a binary file of 3 bytes.)",
    ]);
  });

  test("that fails, or is down, fails the turn with the cause and without the key", async () => {
    const key = "a-remote-key";
    const { remote, agent, hub } = await withRemote(
      ({ begin, status }) => {
        begin();
        status("failed", `No quota for ${key}`);
      },
      { key },
    );

    expect(await hub.run(agent, "Go")).toMatchObject({
      errorCode: "5020121",
      error: expect.stringContaining("No quota for [secret]"),
    });

    remote.stop();
    expect(await hub.run(agent, "Go")).toMatchObject({ status: "failed", errorCode: "5020121" });
  });

  test("has its task canceled by a stop while the turn waits", async () => {
    const request = { kind: "tool-approval", interactionId: "1", prompt: "Pay?", arguments: {} };
    const { remote, agent, hub } = await withRemote(({ begin, status }) => {
      begin();
      status("input-required", [{ data: { ...request, source: { toolName: "pay" } } }]);
    });
    const turnId = await hub.start(agent, "Pay");

    await requestsOf(hub, turnId);
    await expect
      .poll(async () => (await server.api.get(`/api/turns?agentId=${agent.id}`)).items[0].status)
      .toBe("waiting");
    await hub.dispatch("Interrupt", { turnId });

    await expect
      .poll(() => remote.requests.at(-1).body)
      .toMatchObject({ method: "CancelTask", params: { id: remote.received[0].taskId } });
  });

  test("that fails is not asked again by OpenAI's client, since its tools may have run", async () => {
    const { remote, agent } = await withRemote(({ begin, status }) => {
      begin();
      status("failed", "Paid, but not booked");
    });

    await expect(complete(agent)).rejects.toThrow("not booked");
    expect(remote.received).toHaveLength(1);
  });

  test("takes no steering", async () => {
    const { agent, hub } = await withRemote(halting().script);
    const turnId = await hub.start(agent, "Count");
    const steer = {
      conversationId: hub.conversationId,
      turnId,
      steerId: randomUUID(),
      input: inputOf("More"),
    };

    await expect(hub.dispatch("Steer", steer)).rejects.toThrow("takes no input during a turn");
    await hub.dispatch("Interrupt", { turnId });
  });
});

test("after a crash a task is resumed by its id, and no message is sent again", async () => {
  const { script, open } = halting();
  const known = await withRemote(script);
  const unknown = await withRemote(() => never);

  const knownId = await known.hub.start(known.agent, "Count");
  const unknownId = await unknown.hub.start(unknown.agent, "Count");
  await known.hub.until(() => known.hub.turn(knownId).text);
  await expect.poll(() => unknown.remote.received).toHaveLength(1);

  await server.gateway.restart();
  const resumed = await afterRestart(known.hub, knownId);
  await expect.poll(() => known.remote.requests.at(-1).body?.method).toBe("SubscribeToTask");
  open();

  expect((await resumed.finished(knownId)).status).toBe("completed");
  expect((await historyOf(server.api, known.hub)).text).toBe("One, two.\n\nThree.");
  expect((await (await afterRestart(unknown.hub, unknownId)).finished(unknownId)).error).toContain(
    "not sent again",
  );
  expect([known, unknown].map(({ remote }) => remote.received.length)).toEqual([1, 1]);
});

describe("one of our agents, called through A2A,", () => {
  const proxyFor = (agent) =>
    server.api.post(
      "/api/agents",
      remoteAgentBody({
        cardUrl: addressOf(server.gateway, agent),
        credentials: bearer(server.gateway.url, server.api.key),
      }),
    );

  async function paying() {
    const { agent, mcp } = await agentWith({ pay: { run: () => "paid" } });
    provider.script(calling(["pay", { sum: 5 }]), "Done.");

    return { mcp, proxy: await proxyFor(agent) };
  }

  test("has its request for approval shown here, and gets the answer", async () => {
    const [{ mcp, proxy }, hub] = [await paying(), await connect()];
    const turnId = await hub.start(proxy, "Pay");
    const [request] = await requestsOf(hub, turnId);

    expect(request).toMatchObject({
      kind: "tool-approval",
      arguments: { sum: 5 },
      source: { toolName: "pay" },
    });
    expect(mcp.calls).toEqual([]);
    await approve(hub, request);

    expect(await hub.finished(turnId)).toMatchObject({
      status: "completed",
      text: "Done.",
      warnings: [],
    });
    expect(resultsSent()).toEqual(["paid"]);
  });

  test("takes the next message after a turn that was stopped while it waited", async () => {
    const [{ mcp, proxy }, hub] = [await paying(), await connect()];
    const turnId = await hub.start(proxy, "Pay");

    await requestsOf(hub, turnId);
    await hub.dispatch("Interrupt", { turnId });
    await hub.finished(turnId);

    expect([(await hub.run(proxy, "Never mind")).text, mcp.calls]).toEqual(["Done.", []]);
    expect(provider.requests.at(-1).messages[0].text).toBe("Pay");
  });

  test("is denied its call where nobody can be asked", async () => {
    const { mcp, proxy } = await paying();

    expect([await complete(proxy), mcp.calls]).toEqual(["Done.", []]);
    expect(resultsSent()[0]).toContain("denied");
  });

  test("is told a chat completion's history and format, and held to that format", async () => {
    const proxy = await proxyFor(await newAgent());
    const schema = { type: "object", required: ["n"] };
    const request = {
      response_format: { type: "json_schema", json_schema: { name: "n", schema } },
      messages: ["system", "user", "assistant", "user"].map((role, index) => ({
        role,
        content: `text${index}`,
      })),
    };
    provider.script('{"n": 1}', "No.");

    expect(await complete(proxy, request)).toBe('{"n": 1}');
    expect(provider.requests[0].messages[0].text).toMatch(
      /text0.*required.*text1.*assistant.*text2.*text3/s,
    );
    await expect(complete(proxy, request)).rejects.toThrow("does not satisfy");
  });
});
