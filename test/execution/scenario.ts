// One scripted turn in a simulated conversation: its model, its tools and its user.

import { vi } from "vitest";
import { runAgent } from "../../src/execution/engines/agent-loop/loop.ts";
import { ModelError } from "../../src/execution/models/model.ts";
import { todoTools } from "../../src/execution/tools/todos.ts";
import { AgwException } from "../../src/platform/errors.ts";
import { fromJsonLines } from "../../src/platform/json-lines.ts";
import { checkRequest, message } from "../support/fake-provider/rules.ts";
import { delay, simulate } from "./simulation.ts";

const remoteTools = {
  read: { approval: "never", isRepeatable: true },
  write: { approval: "never", isRepeatable: false },
  gated: { approval: "always", isRepeatable: false },
};

export const toolNames = [...Object.keys(remoteTools), "todos_add"];

const inputOf = (messageId) => ({
  messageId,
  author: "user",
  time: "",
  parts: [{ type: "text", text: messageId }],
});

/**
 * `replies` are `{gaps, calls, breaksOff?}`: the milliseconds before each delta, and tools' names.
 * `actions` are `{after, type}`: a `steer` or a `stop`. `approvals` answer requests in turn.
 */
export function createScenario({ replies, actions = [], approvals = [true] }, crashes?) {
  const remaining = [...replies];
  let count = 0;

  const scenario = {
    /** Of each run of a remote tool: its name, and the number in its call's arguments. */
    runs: [],
    /** The numbers of the calls that were approved, and the ids of the steers that were accepted. */
    approved: new Set(),
    steerIds: [],
    /** At each request to the model: whether the conversation had stored anything. */
    storedAtRequests: [],
    /** The replies that the model has not given yet. */
    remaining,
    world: simulate((turn, boundary) => runAgent(turn, agentFor(boundary)), crashes),
    start,
    follow,
    act,
  };
  const { world } = scenario;

  function agentFor(boundary) {
    async function call({ messages, signal, onDelta }) {
      checkRequest({ model: "model", tools: [], messages: messages.map(toNeutral) });
      scenario.storedAtRequests.push(world.isStored());
      const { gaps, calls, breaksOff } = remaining.shift() ?? { gaps: [0], calls: [] };

      for (const gap of gaps) {
        await delay(gap).then(boundary);
        signal.throwIfAborted();
        onDelta("text", `${++count} `);
      }

      if (breaksOff) throw new ModelError("It broke off.", { reason: "refused" });

      const withArguments = (name) => {
        const values = { number: ++count, items: [{ title: `${count}` }] };

        return { id: "", name, arguments: JSON.stringify(values) };
      };

      return { calls: calls.map(withArguments), stopReason: "end", status: 200 };
    }

    const tools = Object.entries(remoteTools).map(([name, about]) => ({
      ...{ ...about, id: name, name, kind: "remote", isPlanSafe: true },
      async run({ number }) {
        scenario.runs.push({ name, number });
        await delay(20).then(boundary);

        return { content: "done" };
      },
    }));

    const hang = { ...tools[1], id: "hang", name: "hang", run: () => new Promise(() => {}) };
    const prices = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const limits = { maxContextWindowTokens: 100_000, maxOutputTokens: 1000 };
    const model = {
      ...limits,
      call,
      replayKey: "",
      beforeCall() {},
      billed: { name: "model", prices },
    };

    return {
      systemPrompt: "",
      maxSteps: 20,
      model,
      tools: [...tools, hang, ...todoTools().map((tool) => ({ ...tool, id: tool.name }))],
    };
  }

  async function start(turnId) {
    const request = { turnId, caller: {}, agentId: "agent", permissionMode: null };
    const { result } = await world.call("start", { ...request, input: inputOf(`input ${turnId}`) });

    await result.updates.cancel();
  }

  /** A client that answers every request, and gives all that it was shown up to the finish. */
  async function follow(turnId) {
    const shown = [];

    while (shown.at(-1)?.type !== "finished") {
      const { result, ended } = await world.call("follow", { turnId, cursor: shown.length });
      const broken = new AbortController();
      ended.then(() => broken.abort());

      const requests = [...result.pending];
      for await (const { events } of fromJsonLines(result.updates, broken.signal)) {
        shown.push(...events);
        requests.push(
          ...events.filter(({ type, isSettled }) => type === "interaction" && !isSettled),
        );
      }

      for (const { interaction } of requests.reverse()) await answer(turnId, interaction);
    }

    return shown;
  }

  function answer(turnId, { interactionId, arguments: { number } }) {
    const approved = approvals[number % approvals.length];
    if (approved) scenario.approved.add(number);

    return world
      .call("answer", turnId, { kind: "tool-approval", interactionId, approved, scope: "Once" })
      .catch(allow("HumanInteractionNotFound"));
  }

  async function act(turnId) {
    for (const [index, { after, type }] of actions.entries()) {
      await delay(after);

      if (type === "stop") await world.call("interrupt", turnId);
      else {
        await world
          .call("steer", turnId, inputOf(`steer ${index}`))
          .then(() => scenario.steerIds.push(`steer ${index}`), allow("SteerNoActiveTurn"));
      }
    }
  }

  return scenario;
}

/** Moves the clock and fires alarms until the work is done. Throws if it never would be. */
export async function drive(world, work) {
  let isDone = false;
  let isRinging = false;
  const done = work.finally(() => {
    isDone = true;
  });
  done.catch(() => {});

  for (const deadline = Date.now() + 900_000; !isDone; ) {
    if (Date.now() > deadline) throw new Error("The turn is stuck.");

    if (!isRinging) {
      isRinging = true;
      world.ringAlarm().then(() => {
        isRinging = false;
      });
    }
    await vi.advanceTimersToNextTimerAsync();
    if (vi.getTimerCount() === 0) await vi.advanceTimersByTimeAsync(2500);
  }

  return done;
}

export async function until(condition) {
  while (!condition()) await delay(2500);
}

const allow = (kind) => (error) => {
  if (!(error instanceof AgwException && error.kind === kind)) throw error;
};

function toNeutral({ role, parts = [], text, content, calls = [], callId }) {
  return message(role, {
    text: text ?? content ?? parts.map((part) => part.text).join(""),
    calls: calls.map((call) => ({ ...call, arguments: JSON.parse(call.arguments) })),
    callId,
  });
}
