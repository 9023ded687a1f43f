import { expect, test } from "vitest";
import { plansOf, useWatchedGateway } from "../agents/watched-database.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { addAgent, openHub } from "../support/hub.ts";

const { server, watching, tripsOf } = await useWatchedGateway();
const provider = useFakeProvider();

test("under budgets, a model's request and each read take one round trip to the database", async () => {
  const { gateway, api } = server;
  const agent = await addAgent(api, provider);
  const browser = await gateway.signIn();
  await browser.put("/api/budgets", { scope: "default", monthlyTokens: 1e6 });
  await browser.put("/api/budgets", { scope: "key", id: api.keyId, monthlyTokens: 1e6 });
  const hub = await openHub(gateway, api);

  let roundTrips = 0;
  provider.script(() => `After ${roundTrips}`);

  const { id, text } = await watching(
    () => roundTrips++,
    () => hub.run(agent, "Hi"),
  );
  expect(text).toBe("After 1");

  const { projectId, conversationId } = hub;
  const list = `/api/projects/${projectId}/conversations`;

  for (const path of [
    ...[list, `${list}?search=hi`],
    ...["", "/messages", "/export"].map((end) => `${list}/${conversationId}${end}`),
    `/api/projects/conversation-activity?projectId=${projectId}`,
    `/api/projects/conversation-turns?conversationId=${conversationId}`,
    `/api/projects/conversation-turn-messages?conversationId=${conversationId}&turnId=${id}`,
    ...["usage", "budgets", "budgets/standing", "turns", "dashboard/stats"].map(
      (end) => `/api/${end}`,
    ),
  ]) {
    expect(await tripsOf(() => api.get(path)), path).toHaveLength(1);
  }
});

test("a round of the janitor neither sorts nor scans all that waits for later rounds", async () => {
  const isRound = (statements) => statements.join().includes("strftime");

  const trips = await tripsOf(async (soFar) => {
    await server.api.post("/api/projects", { name: "wakes-the-janitor", retentionDays: 1 });
    await expect.poll(() => soFar.some(isRound)).toBe(true);
  });
  const steps = plansOf(trips.find(isRound));

  expect(steps.join()).toContain("conversations_to_erase");
  expect(steps.filter((plan) => /conversations_to_erase.*TEMP B-TREE/s.test(plan))).toEqual([]);
  expect(steps.filter((plan) => /SCAN \w+$/m.test(plan))).toEqual([]);
});
