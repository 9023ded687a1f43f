// Each of the runner's limits, just below and just above, on a fake clock.
import { createInterface } from "node:readline";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { McpServer } from "../../src/cli/runner/mcp-server.ts";
import { runCodingAgent } from "../../src/execution/engines/coding-agent/engine.ts";
import { createRunners } from "../../src/runners/jobs.ts";
import { Roster } from "../../src/runners/roster.ts";
import { answering, script, standIn } from "./children.ts";
import { newJob, setUp, until } from "./prompts.ts";

const MiB = 1024 * 1024;
const minute = 60_000;

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
afterEach(() => void vi.useRealTimers());

/** What `read` gives a millisecond before that time has passed, and when it has. */
async function around(milliseconds, read) {
  await vi.advanceTimersByTimeAsync(milliseconds - 1);
  const before = read();
  await vi.advanceTimersByTimeAsync(1);

  return [before, read()];
}

/** A prompt that has reached its last step. */
async function atWork(prompt, step) {
  const running = prompt(script({ say: "Working" }, { [step]: true }));
  await until(() => running.eventsOf("text").length > 0);

  return running;
}

describe("agents", () => {
  test("8 work at once, and a ninth once one of them has stopped", async () => {
    const { prompt } = setUp();
    const [first] = await Promise.all([...Array(8)].map(() => atWork(prompt, "awaitCancel")));

    expect((await prompt("Hi").ended).message).toContain("8 agents are at work");

    first.job.end();
    await first.ended;
    expect(await prompt("Hi").ended).toBeUndefined();
  });

  test("4 are kept for their next turn, and a fifth ends the oldest", async () => {
    const { tell, standIns } = setUp();
    const stopped = () => standIns.map(({ isStopped }) => isStopped);

    for (let count = 0; count < 4; count++) await tell();
    expect(stopped()).toEqual([false, false, false, false]);

    await tell();
    expect(stopped()).toEqual([true, false, false, false, false]);
  });

  test("one is kept for 10 minutes after its last turn", async () => {
    const { tell, standIns } = setUp();
    const { session } = await tell();

    await vi.advanceTimersByTimeAsync(9 * minute);
    await tell({ session });

    expect(await around(10 * minute, () => standIns[0].isStopped)).toEqual([false, true]);
  });

  test("one has 2 minutes to open its session", async () => {
    const { prompt, standIns } = setUp(answering({ "session/new": {} }));
    const { ended } = prompt("Hi");
    await until(() => standIns.length > 0);

    expect(await around(2 * minute, () => standIns[0].isStopped)).toEqual([false, true]);
    expect(await ended).toMatchObject({ kind: "AgentTimedOut" });
  });

  test("one that ignores a stop is ended after 5 s, and the next turn waits for that", async () => {
    const { prompt, tell, standIns } = setUp();
    const { job, eventsOf } = await atWork(prompt, "ignoreCancel");

    job.end();
    const next = tell({ session: eventsOf("session")[0].session });

    expect(await around(5000, () => standIns[0].isStopped)).toEqual([false, true]);
    expect(await next).toMatchObject({ pid: 2, prompts: 2 });
  });

  test("one that heeds a stop is not ended", async () => {
    const { prompt, standIns } = setUp();
    const { job, ended } = await atWork(prompt, "awaitCancel");

    job.end();
    await ended;
    await vi.advanceTimersByTimeAsync(minute);

    expect(standIns).toMatchObject([{ isStopped: false }]);
  });

  test("a message has 16 MiB", async () => {
    const { prompt, standIns } = setUp();
    const { eventsOf, ended } = await atWork(prompt, "awaitCancel");

    const update = { sessionUpdate: "notice", severity: "warning", title: "Large" };
    const params = { sessionId: eventsOf("session")[0].session.id, update };
    const line = JSON.stringify({ jsonrpc: "2.0", method: "session/update", params });

    standIns[0].stdout.write(`${line.padEnd(16 * MiB)}\n`);
    await until(() => eventsOf("warning").length > 0);
    standIns[0].stdout.write(`${line.padEnd(16 * MiB + 1)}\n`);

    expect((await ended).message).toContain(String(16 * MiB));
    expect(eventsOf("warning")).toHaveLength(1);
  });

  test.each([
    [MiB, "approval"],
    [MiB + 1, "warning"],
  ])("a request with %i bytes of arguments comes to the event %s", async (length, type) => {
    const toolCall = { toolCallId: "1", rawInput: { a: "x".repeat(length - '{"a":""}'.length) } };
    const options = ["allow_once", "reject_once"].map((kind) => ({
      kind,
      optionId: kind,
      name: kind,
    }));
    const { eventsOf } = setUp().prompt(
      script({ request: ["session/request_permission", { toolCall, options }] }),
    );
    const outcomes = () => [...eventsOf("approval"), ...eventsOf("warning")];

    await until(() => outcomes().length > 0);
    expect(outcomes().map((event) => event.type)).toEqual([type]);
  });
});

describe("an MCP server", () => {
  /** It answers each request with what `resultOf` gives for its parameters, if anything. */
  function serverThat(resultOf) {
    const child = standIn();

    createInterface(child.stdin).on("line", (line) => {
      const { id, params } = JSON.parse(line);
      const result = id !== undefined && resultOf(params);

      if (result) child.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
    });

    return { child, server: new McpServer({ name: "own" }, { start: () => child }, () => {}) };
  }

  test("has 2 minutes to start", async () => {
    const { child, server } = serverThat(() => undefined);
    const listed = server.list();

    expect(await around(2 * minute, () => child.isStopped)).toEqual([false, true]);
    await listed;
    expect(server.offered.problem).toBe("The MCP server own has not started in two minutes.");
  });

  test("may give a result of 4 MiB", async () => {
    const resultWith = (text) => ({ content: [{ type: "text", text }] });
    const room = 4 * MiB - JSON.stringify(resultWith("")).length;

    const { server } = serverThat(({ protocolVersion, arguments: values }) =>
      protocolVersion
        ? { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "a", version: "1" } }
        : resultWith("x".repeat(values.length)),
    );
    const call = (length) => server.call({ tool: "print", arguments: { length } }, newJob().job);

    await expect(call(room)).resolves.toBeUndefined();
    await expect(call(room + 1)).rejects.toThrow("larger than 4 MiB");
  });
});

describe("the gateway", () => {
  test.each([
    [0, "All taken."],
    [1, "more than 32 MiB in one turn"],
  ])("takes 32 MiB of a turn, and at %i more says: %s", async (excess, message) => {
    const records = [{ type: "job" }, { type: "job-position", position: 1 }];
    const text = "x".repeat(32 * MiB - JSON.stringify(records).length + excess);

    async function* follow() {
      yield { events: [{ type: "text", text }] };
      throw new Error("All taken.");
    }

    await expect(
      runCodingAgent({ records: () => records, emit() {} }, { runners: { follow } }),
    ).rejects.toThrow(message);
  });

  test.each([
    [5 * minute - 1, "Back."],
    [5 * minute, "has been away for 300 s"],
  ])("waits 5 minutes for a runner, and after %i ms says: %s", async (awayMs, message) => {
    const follow = vi
      .fn(async () => ({ value: new Response('"Back."\n').body }))
      .mockImplementationOnce(async () => {
        vi.advanceTimersByTime(awayMs);
        return { value: undefined };
      });
    const runners = createRunners({
      env: { RUNNERS: { getByName: () => ({ follow }) } },
      settings: { runnerPatienceMs: 5 * minute },
    });

    const batches = runners.follow({ runner: { name: "desk" } }, {}, new AbortController().signal);

    expect(await batches.next().then(({ value }) => value, String)).toContain(message);
  });

  test("lists a runner that is offline for 7 days", async () => {
    const roster = new Roster({ list: () => [], put() {}, delete() {} });
    roster.save({ offer: { name: "desk" }, leaveTime: Date.now() });

    expect(await around(7 * 24 * 60 * minute + 1, () => roster.all().length)).toEqual([1, 0]);
  });
});
