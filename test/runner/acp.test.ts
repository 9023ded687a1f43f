// What ACP asks of a client, and what it leaves open to an agent.
import { describe, expect, test } from "vitest";
import { newFolder } from "../cli/command.ts";
import { answering, script, scripted } from "./children.ts";
import { setUp, until } from "./prompts.ts";

const capable = (agentCapabilities) =>
  answering({ initialize: { result: { protocolVersion: 1, agentCapabilities } } });

test("the runner names itself, and announces the boolean options that it may set", async () => {
  expect((await setUp().tell()).client).toMatchObject({
    clientInfo: { name: "agw-runner", version: expect.any(String) },
    clientCapabilities: { session: { configOptions: { boolean: {} } } },
  });
});

test.each([
  ["initialize", { result: { protocolVersion: 2 } }, "AgentStartFailed", "not speak version 1"],
  ["initialize", { result: null }, "AgentStartFailed", "not speak version 1"],
  ["session/new", { result: null }, "AgentStartFailed", "has no id"],
  ["session/prompt", { result: null }, "AgentRequestFailed", "not said why it stopped"],
  ["session/prompt", { result: {} }, "AgentRequestFailed", "not said why it stopped"],
  ["session/prompt", { code: -32000 }, "AgentNeedsLogin", "is not signed in"],
  ["session/prompt", { code: -32800 }, "AgentRequestFailed", "own failed: Not now."],
])("an agent that answers %s with %j is ended", async (method, answer, kind, message) => {
  const { prompt, standIns } = setUp(answering({ [method]: answer }));

  expect(await prompt("Hi").ended).toMatchObject({
    kind,
    message: expect.stringContaining(message),
  });
  expect(standIns).toMatchObject([{ isStopped: true }]);
});

test("an agent may have no capabilities, and say nothing", async () => {
  const { ended, eventsOf } = setUp(capable(null)).prompt(script());

  expect(await ended).toBeUndefined();
  expect(eventsOf("stopped")).toMatchObject([{ stopReason: "end_turn" }]);
});

describe("after a restart, a session", () => {
  const lost = { prompts: 1, warnings: [{ text: expect.stringContaining("could not resume") }] };
  const kept = { prompts: 2, warnings: [] };

  async function resumed(entry, changedRules?) {
    const { tell, restart } = setUp();
    const { session } = await tell();

    return restart(changedRules, entry).tell({ session });
  }

  test.each([
    ["is resumed", scripted, kept],
    ["is resumed by an empty answer", answering({ "session/resume": { result: null } }), kept],
    ["is loaded, and its history is not shown again", capable({ loadSession: true }), kept],
    ["begins anew if the agent can do neither", capable({}), lost],
    ["begins anew if it is gone", answering({ "session/resume": { code: -32002 } }), lost],
  ])("%s", async (_, entry, outcome) => {
    expect(await resumed(entry)).toMatchObject(outcome);
  });

  test("begins anew in another folder, though the agent still has it", async () => {
    expect(await resumed(scripted, { workspace: newFolder() })).toMatchObject(lost);
  });

  test.each([-32003, -32004, -32800])("is not given up at the passing error %i", async (code) => {
    await expect(resumed(answering({ "session/resume": { code } }))).rejects.toThrow("Not now.");
  });
});

describe("modes that are offered as a configuration option", () => {
  const options = ["code", "plan", "ask"].map((value) => ({ value, name: value }));
  const offering = (options, currentValue = "code") => {
    const option = { id: "way", name: "Way", category: "mode", type: "select", options };
    const configOptions = [{ ...option, currentValue }];

    return answering({ "session/new": { result: { sessionId: "1", configOptions } } });
  };

  test.each([
    ["in a list", options],
    ["in groups", [{ group: "all", name: "All", options }]],
  ])("%s serve for planning, and for going back from it", async (_, options) => {
    const { tell } = setUp(offering(options));
    const planned = await tell({ isPlanning: true });

    expect(planned.options).toEqual({ way: "plan" });
    expect((await tell({ session: planned.session })).options).toEqual({ way: "code" });
  });

  test.each([{ modeId: "ask" }, { configOptions: { way: "ask" } }])(
    "follow the owner's %j",
    async (settings) => {
      const { tell } = setUp({ ...offering(options), ...settings });

      expect((await tell()).options).toEqual({ way: "ask" });
    },
  );

  test("leave planning only for a mode that is plainly the usual one", async () => {
    const leaving = (...values) => {
      const offered = ["plan", ...values].map((value) => ({ value, name: value }));

      return setUp(offering(offered, "plan")).tell();
    };

    expect((await leaving("code")).options).toEqual({ way: "code" });
    expect((await leaving("anything", "default")).options).toEqual({ way: "default" });
    await expect(leaving("anything", "ask")).rejects.toThrow("Set its modeId");
  });

  test("refuse planning if none of them plans", async () => {
    await expect(setUp(offering([])).tell({ isPlanning: true })).rejects.toThrow("no plan mode");
  });
});

describe("a form", () => {
  const properties = {
    one: { type: "string", enum: ["red", "blue"] },
    some: { type: "array", description: "Too?", items: { type: "string", enum: ["a", "b"] } },
  };
  const form = { mode: "form", message: "Colour?", requestedSchema: { properties } };

  /** Gives the agent's answer, once the questions have been dealt with in that way. */
  async function answerAfter(dealWith) {
    const { prompt, tell } = setUp();
    const { job, eventsOf, ended } = prompt(script({ request: ["elicitation/create", form] }));

    await until(() => eventsOf("questions").length > 0);
    dealWith(job, eventsOf("questions")[0]);
    await ended;

    return (await tell({ session: eventsOf("session")[0].session })).answer;
  }

  const replying =
    (answers?) =>
    (job, { askId }) =>
      job.follow({ followId: "1", after: 0, replies: [{ askId, answers }] });

  test("may have choices without titles", async () => {
    expect(await answerAfter(replying({ "Colour?": "blue", "Too?": "a, b" }))).toEqual({
      action: "accept",
      content: { one: "blue", some: ["a", "b"] },
    });
  });

  test("is declined by a person, and cancelled by a stop", async () => {
    expect(await answerAfter(replying())).toEqual({ action: "decline" });
    expect(await answerAfter((job) => job.end())).toEqual({ action: "cancel" });
  });
});
