// The limits of a turn's engines and tools, each just below and just above, on a fake clock.

import { createMcpHandler, Server } from "@modelcontextprotocol/server";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { settleCalls } from "../../src/execution/engines/agent-loop/calls.ts";
import { askModel } from "../../src/execution/engines/agent-loop/model-call.ts";
import { runCodingAgent } from "../../src/execution/engines/coding-agent/engine.ts";
import { runRemoteAgent } from "../../src/execution/engines/remote-agent/engine.ts";
import { openRemote } from "../../src/execution/engines/remote-agent/remote.ts";
import { ModelError } from "../../src/execution/models/model.ts";
import { openServer } from "../../src/execution/tools/mcp.ts";
import { sleep } from "../../src/platform/time.ts";

const MiB = 2 ** 20;

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
afterEach(() => void vi.useRealTimers());

/** A turn that nobody attends, with its records in an array. */
function turnWith(records = []) {
  return {
    id: "turn",
    signal: new AbortController().signal,
    records: () => [...records],
    emit: (record) => records.push(record),
    commit: async (...more) => records.push(...more),
    memory: () => ({}),
    remember() {},
  };
}

/** Moves the clock from timer to timer until the work is done. Gives its value, or its error. */
async function outcomeOf(work) {
  const outcomes = [];
  const settle = (outcome) => outcomes.push(outcome);
  work.then(settle, settle);

  while (true) {
    await new Promise(setImmediate);
    if (outcomes.length > 0) return outcomes[0];
    await vi.advanceTimersToNextTimerAsync();
  }
}

describe("tools", () => {
  async function resultsOf(count, run) {
    const call = (_, callId) => ({ type: "call", callId, toolId: "tool", arguments: "" });
    const turn = turnWith(Array.from({ length: count }, call));

    await outcomeOf(settleCalls(turn, [{ id: "tool", kind: "remote", approval: "never", run }]));

    return turn.records().flatMap(({ content }) => content ?? []);
  }

  test("may take 10 minutes", async () => {
    const taking = (time) => resultsOf(1, () => sleep(time).then(() => ({ content: "Done." })));

    expect(await taking(599_999)).toEqual(["Done."]);
    expect(await taking(600_001)).toEqual([expect.stringMatching(/600 s.*may or may not/)]);
  });

  test("run five at a time, which leaves one of Cloudflare's six connections", async () => {
    const start = Date.now();
    const run = () => sleep(1000).then(() => ({ content: (Date.now() - start) / 1000 }));

    expect(await resultsOf(6, run)).toEqual([1, 1, 1, 1, 1, 2]);
  });
});

test.for([
  [60_000, 2],
  [60_001, 1],
])("a provider that asks for a wait of %i ms gets %i requests", async ([retryAfterMs, count]) => {
  const busy = new ModelError("Busy.", { reason: "transient", retryAfterMs });
  const call = vi.fn().mockRejectedValueOnce(busy).mockResolvedValue({ stopReason: "end" });

  await outcomeOf(askModel(turnWith(), { call, beforeCall() {} }, "summary", { text: "Hi" }));

  expect(call).toHaveBeenCalledTimes(count);
});

describe("an MCP server's list of tools", () => {
  /** Opens a server for a turn. Its list comes after that time, and `save` is what keeps it. */
  async function listedAfter(milliseconds, row = {}) {
    const list = vi.fn(() => sleep(milliseconds));
    const save = vi.fn();

    const handler = createMcpHandler(() => {
      const server = new Server({ name: "slow", version: "1" }, { capabilities: { tools: {} } });
      server.setRequestHandler("tools/list", () =>
        list().then(() => ({ tools: [{ name: "new", inputSchema: { type: "object" } }] })),
      );

      return server;
    });
    vi.stubGlobal("fetch", (url, init) => handler.fetch(new Request(url, init)));

    const database = { update: () => ({ set: () => ({ where: save }) }) };
    const services = { database, settings: {}, log: { error() {} } };
    const server = { name: "Slow", transportType: "http", url: "https://mcp.example.com/" };
    const limit = vi.fn((work) => work());
    const opening = openServer(services, { ...server, headers: {}, ...row }, {}, fetch, limit);

    while (list.mock.calls.length === 0) await new Promise(setImmediate);
    const { tools, warning } = await outcomeOf(opening);
    await outcomeOf(limit.mock.results[0].value);

    return { names: tools.map(({ name }) => name), warning, isKept: save.mock.calls.length > 0 };
  }

  test.for([
    [4999, { names: ["new"], warning: undefined, isKept: true }],
    [5001, { names: [], warning: expect.stringMatching(/Slow.*in time/), isKept: true }],
    [29_999, { names: [], isKept: true }],
    [30_001, { names: [], isKept: false }],
  ])("that takes %i ms is waited for 5 s, and kept within 30 s", async ([time, outcome]) => {
    expect(await listedAfter(time)).toMatchObject(outcome);
  });

  test("that is 5 minutes old is used without a wait, and fetched again", async () => {
    const tools = [{ name: "old", description: "", inputSchema: {} }];
    const toolsTime = new Date(Date.now() - 300_000).toISOString();

    expect(await listedAfter(10, { tools, toolsTime })).toEqual({ names: ["old"], isKept: true });
  });
});

describe("a remote agent", () => {
  /** Runs a turn with an agent that does not stream, and whose answers `respond` gives. */
  async function runWith(respond) {
    const card = { interfaceUrl: "https://a.test/", protocolBinding: "JSONRPC" };

    async function fetch(_, { body }) {
      const { id, method } = JSON.parse(body);
      const { bytes = 0, ...status } = respond(method);
      const task = { id: "task", contextId: "context", status };
      const result = method === "SendMessage" ? { task } : task;

      return new Response(JSON.stringify({ jsonrpc: "2.0", id, result }).padEnd(bytes));
    }

    const remote = await openRemote(
      { ...card, protocolVersion: "1.0" },
      { fetch, toReason: String },
    );

    return String(await outcomeOf(runRemoteAgent(turnWith(), remote)));
  }

  const completed = { state: "TASK_STATE_COMPLETED" };

  test("is sent 100 messages in one turn, and no more", async () => {
    const request = { kind: "tool-approval", interactionId: "1", prompt: "Pay?", arguments: {} };
    const parts = [{ data: { ...request, source: { toolName: "pay" } } }];
    const asking = { state: "TASK_STATE_INPUT_REQUIRED", message: { parts } };
    const needing = (count) => runWith(() => (--count > 0 ? asking : completed));

    expect(await needing(100)).toBe("completed");
    expect(await needing(101)).toContain("asked 100 times");
  });

  test("may answer with 16 MiB", async () => {
    expect(await runWith(() => ({ ...completed, bytes: 16 * MiB }))).toBe("completed");
    expect(await runWith(() => ({ ...completed, bytes: 16 * MiB + 1 }))).toContain("16 MiB");
  });

  test("may be away for almost three minutes", async () => {
    function awayFor(seconds) {
      const backAt = Date.now() + seconds * 1000;

      return runWith((method) => {
        if (method === "SendMessage") return { state: "TASK_STATE_WORKING" };
        if (Date.now() < backAt) throw new TypeError("No route.");

        return completed;
      });
    }

    expect(await awayFor(168)).toBe("completed");
    expect(await awayFor(169)).toContain("No route.");
  });
});

test("a coding agent may put out 32 MiB in one turn, its records' framing included", async () => {
  function puttingOut(length) {
    const events = [
      { type: "text", text: "x".repeat(length) },
      { type: "stopped", stopReason: "end_turn" },
    ];
    const runners = { find: async () => ({}), follow: () => [{ events }] };

    return runCodingAgent(turnWith(), { runners, beforePrompt() {} });
  }

  expect(await puttingOut(32 * MiB - 1024)).toBe("completed");
  await expect(puttingOut(32 * MiB)).rejects.toThrow("more than 32 MiB");
});
