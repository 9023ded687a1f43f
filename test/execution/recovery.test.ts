import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { maxAttempts } from "../../src/execution/open-turn.ts";
import { createScenario, drive, until } from "./scenario.ts";
import { delay } from "./simulation.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
afterEach(() => void vi.useRealTimers());

/** Crashes at each boundary at which the condition holds. */
const whenever = (condition) => ({ get: () => (condition() ? "lost" : undefined) });

function once(condition) {
  let hasCrashed = false;

  return whenever(() => {
    if (hasCrashed || !condition()) return false;

    hasCrashed = true;
    return true;
  });
}

const run = (scenario, turnId = "first") =>
  drive(
    scenario.world,
    scenario.start(turnId).then(() => scenario.follow(turnId)),
  );

const resultsOf = (events) => events.filter(({ type }) => type === "call-result");
const calling = (...calls) => ({ gaps: [], calls });

test("after a crash a tool with effects is not run again, and a read-only one is", async () => {
  const crashes = once(() => scenario.runs.length === 2);
  const scenario = createScenario({ replies: [calling("write", "read")] }, crashes);

  const shown = await run(scenario);

  expect(scenario.runs.map(({ name }) => name)).toEqual(["write", "read", "read"]);
  expect(resultsOf(shown)).toMatchObject([
    { isError: true, content: expect.stringContaining("outcome is unknown") },
    { isError: false },
  ]);
});

test("a tool that never answers is given up, and the model is told that it may have had its effect", async () => {
  const scenario = createScenario({ replies: [calling("hang")] });

  const shown = await run(scenario);

  expect(resultsOf(shown)).toMatchObject([
    { isError: true, content: expect.stringMatching(/within 600 s.*may or may not/) },
  ]);
  expect(shown.at(-1).status).toBe("completed");
});

test("a turn that crashes its object at every resume fails in the end, and the next one works", async () => {
  const crashes = whenever(() => scenario.runs.length > scenario.world.crashCount);
  const scenario = createScenario({ replies: [calling("read")] }, crashes);

  const shown = await run(scenario);

  expect(scenario.world.crashCount).toBe(maxAttempts + 1);
  expect(shown.slice(-2)).toMatchObject([
    { type: "error", text: expect.stringContaining(`restarted ${maxAttempts} times`) },
    { type: "finished", status: "failed" },
  ]);
  expect((await run(scenario, "next")).at(-1).status).toBe("completed");
});

test("a turn that gets on between its crashes is never given up", async () => {
  const crashes = whenever(() => scenario.runs.length > 2 * scenario.world.crashCount);
  const scenario = createScenario({ replies: Array(15).fill(calling("read")) }, crashes);

  const shown = await run(scenario);

  expect(scenario.world.crashCount).toBeGreaterThan(maxAttempts);
  expect(shown.at(-1).status).toBe("completed");
});

test("a turn that an alarm has resumed outlasts that alarm's handler", async () => {
  const slow = { gaps: [300_000], calls: [] };
  const crashes = once(() => scenario.runs.length === 1);
  const scenario = createScenario({ replies: [calling("read"), slow] }, crashes);
  const { world } = scenario;

  await drive(
    world,
    scenario.start("first").then(() => until(() => scenario.runs.length === 2)),
  );
  await drive(world, world.call("watch"));
  expect([world.indexed.status, world.hasAlarm()]).toEqual(["running", true]);

  await drive(
    world,
    until(() => !world.hasAlarm()),
  );
  expect(world.indexed.status).toBe("completed");
});

test("a turn that waits for a person keeps no alarm", async () => {
  const scenario = createScenario({ replies: [calling("gated")] });
  const { world } = scenario;

  await drive(
    world,
    scenario.start("first").then(() => until(() => !world.hasAlarm())),
  );

  expect(world.indexed.status).toBe("waiting");
  expect(vi.getTimerCount()).toBe(0);
});

test("an outage of the database delays a resume and the index, and fails no turn", async () => {
  const crashes = once(() => scenario.runs.length === 1);
  const scenario = createScenario(
    { replies: [calling("read"), { gaps: [60_000], calls: [] }] },
    crashes,
  );
  const { world } = scenario;

  async function play() {
    await scenario.start("first");
    world.isDatabaseDown = true;
    await delay(200_000);
    world.isDatabaseDown = false;

    await until(() => scenario.runs.length === 2);
    world.isDatabaseDown = true;
    const shown = await scenario.follow("first");
    const indexedMeanwhile = world.indexed.status;

    world.isDatabaseDown = false;
    await until(() => !world.hasAlarm());

    return [shown.at(-1).status, indexedMeanwhile, world.indexed.status];
  }

  expect(await drive(world, play())).toEqual(["completed", "running", "completed"]);
});

test.each([false, true])(
  "a mode is stored before any turn, and erased after 30 days unless one has come: %s",
  async (hasTurn) => {
    const scenario = createScenario({ replies: [] });
    const { world } = scenario;

    await drive(world, world.call("setMode", "agent", "plan"));
    expect(world.isStored()).toBe(true);
    if (hasTurn) await run(scenario);

    vi.setSystemTime(Date.now() + 30 * 86_400_000);
    await drive(
      world,
      until(() => !world.hasAlarm()),
    );

    expect(world.isStored()).toBe(hasTurn);
  },
);

test("a write that a slow database takes late does not leave a finished turn listed as waiting", async () => {
  const scenario = createScenario({ replies: [{ gaps: [5000], calls: ["gated"] }] });
  scenario.world.updateDelays.push(9000);
  const end = Date.now() + 30_000;

  await run(scenario);
  await drive(
    scenario.world,
    until(() => Date.now() > end),
  );

  expect(scenario.world.indexed.status).toBe("completed");
});

test("the model is asked before a new turn is written, and the caller is answered after", async () => {
  const scenario = createScenario({ replies: [{ gaps: [1000], calls: [] }] });
  const { world } = scenario;

  await drive(world, scenario.start("first"));

  expect(scenario.storedAtRequests).toEqual([false]);
  expect(world.isStored()).toBe(true);
});
