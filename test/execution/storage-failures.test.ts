import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { createScenario, drive, until } from "./scenario.ts";
import { delay } from "./simulation.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
afterEach(() => void vi.useRealTimers());

/** Refuses the next so many writes to that table. */
const refusing = (table, count) => (query) =>
  query.startsWith(`insert into ${table}`) && count-- > 0;

async function historyOf(world) {
  const query = { direction: "newer", limit: 100 };
  const { result } = await drive(world, world.call("messages", query));

  return result.messages.flatMap(({ records }) => records);
}

test.for([
  ["turns", 1],
  ["turns", 2],
  ["turns", 3],
  ["pages", 1],
  ["pages", 2],
  ["pages", 3],
])(
  "if %s refuses %d writes of a new turn, the turn has its input or is gone, and the next one runs",
  async ([table, count]) => {
    for (const gaps of [[], [1000]]) {
      const scenario = createScenario({ replies: [{ gaps, calls: ["write"] }] });
      const { world } = scenario;
      world.refuses = refusing(table, count);

      const isStarted = await drive(
        world,
        scenario.start("first").then(
          () => true,
          (error) => void expect(error.message).toBe("The storage has failed."),
        ),
      );
      await drive(
        world,
        until(() => !world.hasAlarm()),
      );

      const [first] = await historyOf(world);
      if (isStarted || first) expect(first.messageId).toBe("input first");

      world.refuses = () => false;
      const shown = await drive(
        world,
        scenario.start("next").then(() => scenario.follow("next")),
      );
      expect(shown.at(-1).status).toBe("completed");
    }
  },
);

test("a stop that cannot be stored still stops the engine", async () => {
  const scenario = createScenario({ replies: [{ gaps: [10, 10, 500], calls: ["write"] }] });
  const { world } = scenario;

  async function play() {
    await scenario.start("first");
    await delay(60);

    world.refuses = refusing("pages", 1);
    await expect(world.call("interrupt")).rejects.toThrow("The storage has failed.");
    await delay(5000);
    await world.call("interrupt");
  }
  await drive(world, play());

  expect(scenario.runs).toEqual([]);
  expect((await historyOf(world)).at(-1)).toMatchObject({ type: "text", text: "1 2 " });
});
