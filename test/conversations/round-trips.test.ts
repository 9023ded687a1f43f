import { expect, onTestFinished, test } from "vitest";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { startGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { startLibsqlServer } from "../support/libsql-server.ts";

const provider = useFakeProvider();

test("under budgets, a model's request and each read take one round trip to the database", async () => {
  const database = await startLibsqlServer();
  const gateway = await startGateway(database.settings);
  onTestFinished(() => gateway.stop().finally(database.stop));

  const api = await gateway.admin();
  const agent = await addAgent(api, provider);
  const browser = await gateway.signIn();
  await browser.put("/api/budgets", { scope: "default", monthlyTokens: 1e6 });
  await browser.put("/api/budgets", { scope: "key", id: api.keyId, monthlyTokens: 1e6 });
  const hub = await openHub(gateway, api);

  let roundTrips = 0;
  database.beforeAnswer = async () => void roundTrips++;
  provider.script(() => `After ${roundTrips}`);

  const { id, text } = await hub.run(agent, "Hi");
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
    roundTrips = 0;
    await api.get(path);

    expect({ path, roundTrips }).toEqual({ path, roundTrips: 1 });
  }
});

test("a round of the janitor neither sorts nor scans all that waits for later rounds", async () => {
  const database = await startLibsqlServer();
  const gateway = await startGateway(database.settings);
  onTestFinished(() => gateway.stop().finally(database.stop));

  const api = await gateway.admin();
  let round: string[];

  database.beforeAnswer = (_, requests) => {
    const statements = requests.flatMap(({ sql, stmt }) => sql ?? stmt?.sql ?? []);
    if (statements.join().includes("strftime")) round ??= statements;
  };
  await api.post("/api/projects", { name: "wakes-the-janitor", retentionDays: 1 });
  await expect.poll(() => round).toBeDefined();

  // The stand-in cannot explain an update, and D1 can.
  await gateway.restart({ AGW_LIBSQL_URL: undefined, AGW_LIBSQL_TOKEN: undefined });
  await gateway.signIn();

  const driver = gateway.driver();
  const plans = await driver(
    round
      .filter((sql) => /^(select|update)/.test(sql))
      .map((sql) => ({
        sql: `explain query plan ${sql}`,
        params: [...sql.matchAll(/\?/g)].map(() => 1),
      })),
  );
  const steps = plans.map((rows) => rows.map((row) => row.at(-1)).join("\n"));

  expect(steps.join()).toContain("conversations_to_erase");
  expect(steps.filter((plan) => /conversations_to_erase.*TEMP B-TREE/s.test(plan))).toEqual([]);
  expect(steps.filter((plan) => /SCAN \w+$/m.test(plan))).toEqual([]);
});
