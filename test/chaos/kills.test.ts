// `npm test` runs a short form of this, and `npm run chaos` the whole.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { rootSecret } from "../support/gateway.ts";
import { historyOf, summarize } from "../support/hub.ts";
import { useTurns } from "../turns/fixtures.ts";
import { busyModel, createUser, slowTool } from "./load.ts";

const { server, provider, agentWith } = useTurns();

const isWhole = import.meta.env.MODE === "chaos";
const [kills, userCount] = isWhole ? [100, 8] : [4, 4];

test(`${kills} kills under load lose nothing shown, repeat nothing and leave no turn stuck`, {
  timeout: 60_000 + kills * 10_000,
}, async () => {
  const { agent, mcp } = await agentWith(
    { write: slowTool(), gated: slowTool(), read: slowTool({ readOnlyHint: true }) },
    { toolPolicies: { write: "allow", read: "allow" } },
  );
  provider.script(busyModel());

  const stop = new AbortController();
  const users = Array.from({ length: userCount }, () => createUser(server, agent));
  const working = Promise.all(users.map((user) => user.work(stop.signal)));

  for (let count = 0, secret = rootSecret; count < kills; count++) {
    const requests = provider.requests.length;
    await Promise.race([
      working,
      expect.poll(() => provider.requests.length).toBeGreaterThan(requests),
    ]);
    await sleep(Math.random() * 1000);

    // Each restart brings a new root secret, and the stored ones are encrypted again under the load.
    const secrets = { AGW_SECRET: randomUUID(), AGW_PREVIOUS_SECRET: secret };
    secret = secrets.AGW_SECRET;
    await server.gateway.restart(secrets);
    await server.api.post("/api/secrets/reencrypt");
  }

  stop.abort();
  await working;

  // Those that their user has left must end by themselves, so nothing may touch them until then.
  const running = () => server.gateway.query("select id from turns where status = 'running'");
  await expect.poll(running).toEqual([]);

  const turns = await Promise.all(
    users.flatMap((user) => user.turns).map((turn) => turn.complete()),
  );

  for (const { shown, conversation, steerIds, isStopped } of turns) {
    const { items } = await historyOf(server.api, conversation);
    const history = summarize(
      items.filter((item) => item.additionalProperties.turnId === shown.id),
    );
    const words = shown.text.split(" ");
    const fates = ["steer-delivered", "steer-returned"].flatMap(shown.propertiesOf);
    const callIdsOf = (parts) => parts.map(({ callId }) => callId).toSorted();

    expect(shown.sequences).toEqual(shown.sequences.map((_, index) => index + 1));
    expect(shown.propertiesOf("agw-turn-finished")).toHaveLength(1);
    expect(isStopped ? ["completed", "interrupted"] : ["completed"]).toContain(
      shown.error ?? shown.status,
    );
    expect(words).toEqual([...new Set(words)]);
    expect(history).toMatchObject({ text: shown.text, calls: shown.calls, results: shown.results });
    expect(callIdsOf(shown.results)).toEqual(callIdsOf(shown.calls));
    expect(fates.map(({ steerId }) => steerId)).toEqual(expect.arrayContaining(steerIds));
    expect(fates.length).toBeLessThanOrEqual(1);
  }

  const effects = mcp.calls.filter(({ name }) => name !== "read").map(({ args }) => args.number);
  expect(effects).toEqual([...new Set(effects)]);

  const count = (event) => server.gateway.logs.filter((line) => line.includes(event)).length;
  const unknown = turns
    .flatMap(({ shown }) => shown.results)
    .filter(({ content }) => content.includes("outcome is unknown"));
  expect(count("turn-resumed")).toBeGreaterThan(0);

  if (isWhole) {
    console.log(
      `${kills} kills, ${turns.length} turns, ${count("turn-resumed")} resumes, ` +
        `${effects.length} effects, ${unknown.length} calls with an unknown outcome`,
    );
  }
});
