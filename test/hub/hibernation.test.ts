import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { addCodingAgent, kinds, script, scripted, startRunner } from "../runner/fixtures.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { startGateway, withEntry } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { approve, requestsOf } from "../turns/fixtures.ts";

const provider = useFakeProvider();

/** An object that is constructed again has lost its memory in between. */
const entry = `
  import * as product from "./worker.js";
  export { default, Janitor } from "./worker.js";

  const telling = (name) => class extends product[name] {
    constructor(state, env) {
      super(state, env);
      console.log("constructed", name, String(state.id));
    }
  };

  export const Conversation = telling("Conversation");
  export const ExecutionHub = telling("ExecutionHub");
  export const RunnerHub = telling("RunnerHub");
`;

/** workerd lets an object go after 10 idle seconds, which begin after the watchdog's last alarm. */
const idleMs = 23_000;

test("idle and waiting sockets stay open while their objects hibernate, and work afterwards", async () => {
  const gateway = await startGateway({}, withEntry(entry));
  onTestFinished(gateway.stop);

  const api = await gateway.admin();
  const tools = [{ kind: "toolBlock", definition: { name: "mode", options: {} } }];
  const agent = await addAgent(api, provider, { tools });

  const [idle, waiting] = [await openHub(gateway, api), await openHub(gateway, api)];
  const watching = await openHub(gateway, api, { conversationId: waiting.conversationId });
  provider.script(
    "Hello.",
    { calls: [{ name: "mode_set", arguments: { mode: "plan" } }] },
    "Awake.",
  );

  for (const { connection } of [idle, waiting, watching]) {
    connection.keepAliveIntervalInMilliseconds = 1000;
    connection.serverTimeoutInMilliseconds = 10_000;
  }

  await idle.run(agent, "Hi");
  const turnId = await waiting.start(agent, "Plan it");
  await watching.dispatch("SubscribeTurn", { turnId });
  const { interactionId } = (await watching.next("interaction-request")).interaction;

  const runner = await startRunner({ ...gateway, ...api }, { agents: { codex: scripted } });
  onTestFinished(() => runner.stop());
  const coding = await openHub(gateway, api);
  const edit = await coding.start(await addCodingAgent(api, kinds.codex), script({ write: "a" }));
  const [request] = await requestsOf(coding, edit);

  const constructed = () => gateway.logs.filter((line) => line.startsWith("constructed"));
  await sleep(idleMs);
  const before = constructed();

  const response = { kind: "user-input", interactionId, responseData: { confirmed: true } };
  await waiting.dispatch("HumanResponse", { response });

  expect((await waiting.finished(turnId)).text).toBe("Awake.");
  expect((await watching.finished(turnId)).text).toBe("Awake.");
  expect((await idle.run(agent, "Still there?")).status).toBe("completed");

  await approve(coding, request);
  expect((await coding.finished(edit)).results).toMatchObject([{ content: "allow_once" }]);
  expect(runner.output()).not.toContain("No connection");

  await expect.poll(() => new Set(constructed().slice(before.length))).toEqual(new Set(before));
});
