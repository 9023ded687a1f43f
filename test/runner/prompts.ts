// A runner's agents by themselves, with no gateway.
import { randomBytes, randomUUID } from "node:crypto";
import { setImmediate as nextTick } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { Agents } from "../../src/cli/runner/agents.ts";
import { Job } from "../../src/cli/runner/job.ts";
import { sealsOf } from "../../src/cli/runner/seals.ts";
import { newFolder } from "../cli/command.ts";
import { script, scripted, testChildren } from "./children.ts";

/** Moves no clock, as vitest's own ways to wait do. */
export async function until(condition) {
  while (!condition()) await nextTick();
}

/** A job, and what has been pushed to it. */
export function newJob() {
  const job = new Job(randomUUID(), () => {}, []);
  const { mock } = vi.spyOn(job, "push");
  const eventsOf = (type) => mock.calls.flat().filter((event) => event.type === type);

  return { job, eventsOf };
}

export function setUp(entry = scripted) {
  const workspace = newFolder();
  const children = testChildren(workspace);
  const seals = sealsOf(randomBytes(32));
  onTestFinished(children.stopAll);

  /** The runner, or a later one on the same machine. */
  function start(changedRules = {}, changedEntry = {}) {
    const rule = { name: "own", configOptions: {}, ...entry, ...changedEntry };
    const rules = { name: "desk", workspace, agents: [rule], ...changedRules };
    const agents = new Agents(rules, children, seals);

    /** `ended` gives the failure, if there is one. */
    function prompt(text, fields = {}) {
      const { job, eventsOf } = newJob();
      const work = { type: "prompt", agent: "own", parts: [{ type: "text", text }], ...fields };

      return { job, eventsOf, ended: agents.run(work, job).catch((error) => error) };
    }

    async function tell(fields?) {
      const { ended, eventsOf } = prompt(script({ tell: true }), fields);
      const failure = await ended;
      if (failure) throw failure;

      const [{ session }] = eventsOf("session");

      return { ...JSON.parse(eventsOf("text")[0].text), session, warnings: eventsOf("warning") };
    }

    return { prompt, tell };
  }

  return { ...start(), restart: start, standIns: children.standIns };
}
