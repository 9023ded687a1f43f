import { randomUUID } from "node:crypto";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { connect } from "../a2a/clients.ts";
import { createCaller } from "../support/api.ts";
import { createTap } from "../support/fake-provider/index.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { builtIn, calling, requestsOf, respond } from "../turns/fixtures.ts";
import { answer, step, usage, useUsage } from "./fixtures.ts";

const { server, provider, setUp, setBudget, turnsWhere, startSlowly } = useUsage();

describe("budgets", () => {
  test.each([{ monthlyTokens: 2000 }, { monthlyCost: 0.006 }])(
    "%o ends a turn before the next call, and refuses the next turn",
    async (budget) => {
      const { user, agent, hub, open, used } = await setUp({ budget });
      provider.script(step);

      expect(await hub.run(agent, "Go")).toMatchObject({ status: "failed", errorCode: "4290101" });
      expect(await used()).toMatchObject({ calls: 2, totalTokens: 2200 });

      await expect((await open()).start(agent, "Go")).rejects.toThrow(/monthly budget.*used up/);
      expect(provider.requests).toHaveLength(2);
      expect((await user.get(`/api/projects/${hub.projectId}/conversations`)).total).toBe(1);
      expect((await user.get("/api/budgets/standing")).budgets).toMatchObject([
        { scope: "user", ...budget, usedTokens: 2200, usedCost: 0.006 },
      ]);

      await server.gateway.query(
        "update monthly_usage set month = strftime('%Y-%m', 'now', 'start of month', '-1 day') where id = ?",
        user.userId,
      );
      provider.script(answer);
      expect((await hub.run(agent, "A new month")).status).toBe("completed");
    },
  );

  test("turns that run at once overshoot by at most one call each", async () => {
    const { agent, open, used } = await setUp({ budget: { monthlyTokens: 11_000 } });
    const hubs = await Promise.all([open(), open(), open()]);
    provider.script(step);

    await Promise.allSettled(hubs.map((hub) => hub.run(agent, "Go")));

    const { calls } = await used();
    expect(calls).toBe(provider.requests.length);
    expect(calls).toBeGreaterThanOrEqual(10);
    expect(calls).toBeLessThanOrEqual(9 + hubs.length);
  });

  test("one that is set during a turn holds from its next call", async () => {
    const { user, agent, hub, used } = await setUp();
    provider.script(step, async () => {
      await setBudget(user, { monthlyTokens: 2000 });
      return step;
    });

    expect((await hub.run(agent, "Go")).errorCode).toBe("4290101");
    expect((await used()).calls).toBe(2);
  });

  test("a cost budget refuses a model without a price, and a token budget does not", async () => {
    const { user, agent, hub } = await setUp({ isPriced: false, budget: { monthlyTokens: 1e6 } });
    expect((await hub.run(agent, "Hi")).status).toBe("completed");

    await setBudget(user, { monthlyCost: 5 });
    expect(await hub.run(agent, "Hi")).toMatchObject({ status: "failed", errorCode: "4030110" });
    expect(provider.requests).toHaveLength(1);
  });

  test("the default holds until a user has a budget of their own", async ({ onTestFinished }) => {
    const { user, agent, hub } = await setUp();
    await server.api.put("/api/budgets", { scope: "default", monthlyTokens: 0 });
    onTestFinished(() => server.api.delete("/api/budgets?scope=default"));

    await expect(hub.start(agent, "Hi")).rejects.toThrow(/budget of 0 tokens/);

    expect(await setBudget(user, { maxRunningTurns: 5 })).toMatchObject({ monthlyTokens: 0 });
    await setBudget(user, { monthlyTokens: null });
    expect((await hub.run(agent, "Hi")).status).toBe("completed");
    expect(await user.get("/api/budgets")).toMatchObject([
      { scope: "default", id: null },
      { scope: "user", id: user.userId, monthlyTokens: null, maxRunningTurns: 5 },
    ]);

    await server.api.delete(`/api/budgets?scope=user&id=${user.userId}`);
    await expect(hub.start(agent, "Hi")).rejects.toThrow(/used up/);
  });

  test("a key's budget holds for that key alone, even once it is revoked", async () => {
    const browser = await server.gateway.signIn();
    const { id, token } = await browser.post("/api/auth/tokens", { name: randomUUID() });
    const api = createCaller(server.gateway, { key: token });
    const { agent, hub } = await setUp({ api });
    await browser.put("/api/budgets", { scope: "key", id, monthlyTokens: 2000 });

    await expect(api.delete(`/api/budgets?scope=key&id=${id}`)).rejects.toMatchObject({
      code: 4030002,
    });

    provider.script(async () => {
      await browser.send("DELETE", `/api/auth/tokens/${id}`);
      return step;
    });
    await hub.start(agent, "Go");
    await expect
      .poll(() => turnsWhere(`agentId=${agent.id}`))
      .toMatchObject([{ errorCode: 4290101, inputTokens: 2000 }]);

    provider.script(answer);
    await (await openHub(server.gateway, browser)).run(agent, "Hi");
    expect((await browser.get(`/api/usage?groupBy=key&agentId=${agent.id}`)).items).toMatchObject([
      { keyId: id, calls: 2 },
      { keyId: null, calls: 1 },
    ]);
  });

  test("a user changes no budget but their keys', and a wrong one is refused", async () => {
    const user = await server.gateway.addUser();
    const refused = async (api, body) =>
      (await api.send("PUT", "/api/budgets", { monthlyTokens: 1, ...body })).body.code;

    expect(await refused(user, { scope: "default" })).toBe(4030004);
    expect(await refused(user, { scope: "user", id: user.userId })).toBe(4030004);
    expect(await refused(user, { scope: "key", id: server.api.keyId })).toBe(4030002);
    expect(await refused(server.api, { scope: "user", id: "7" })).toBe(4040007);
    expect(await refused(server.api, { scope: "user" })).toBe(4000001);
    expect(await refused(server.api, { scope: "default", id: user.userId })).toBe(4000001);
    expect(await refused(server.api, { scope: "default", monthlyCosts: 5 })).toBe(4000001);
    expect(await user.get("/api/budgets")).toEqual([]);
  });

  test("a turn goes on while the database fails, within its budget, and is charged after", async () => {
    const { user, agent, hub, open, used } = await setUp({ budget: { monthlyTokens: 3000 } });
    provider.script(async () => {
      await server.gateway.query("alter table usage rename to usage_away");
      return step;
    }, step);

    const turn = await hub.run(agent, "Go").finally(() => {
      return server.gateway.query("alter table usage_away rename to usage");
    });
    expect(turn).toMatchObject({ errorCode: "4290101", stepCount: 3 });

    // A clear pays what is owed now. The watchdog would within 10 s.
    const path = `/api/projects/${hub.projectId}/conversations/${hub.conversationId}`;
    await user.delete(`${path}/clear-records`);
    expect(await used()).toMatchObject({ calls: 3, totalTokens: 3300 });
    await expect((await open()).start(agent, "Go")).rejects.toThrow(/used up/);
  });
});

test("chat completions, MCP and A2A are charged to the same budget, and refused by it", async ({
  onTestFinished,
}) => {
  const { user, agent, used } = await setUp({ budget: { monthlyTokens: 3000 } });
  const { url } = server.gateway;

  const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: user.key, maxRetries: 0 });
  const complete = () =>
    openai.chat.completions.create({
      model: agent.name,
      messages: [{ role: "user", content: "Hi" }],
    });

  const mcp = new Client({ name: "test", version: "1" });
  const requestInit = { headers: { authorization: `Bearer ${user.key}` } };
  await mcp.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit }));
  onTestFinished(() => mcp.close());
  const delegate = () => mcp.callTool({ name: agent.name, arguments: { prompt: "Hi" } });

  const a2a = await connect(server.gateway, user, agent);

  await complete();
  await delegate();
  await a2a.send("Hi");
  expect(await used()).toMatchObject({ calls: 3, totalTokens: 3300 });

  await expect(complete()).rejects.toMatchObject({
    status: 429,
    message: expect.stringContaining("used up"),
  });
  expect(await delegate()).toMatchObject({ isError: true });
  await expect(a2a.send("Hi")).rejects.toThrow("used up");
  expect(provider.requests).toHaveLength(3);
});

describe("calls that the user does not see", () => {
  const purposesOf = async (user) =>
    (await turnsWhere(`userId=${user.userId}`))[0].steps.map(({ purpose }) => purpose);

  test("a summary is charged, and is not made once the budget is used up", async () => {
    const budget = { monthlyTokens: 3300 };
    const { user, agent, hub, used } = await setUp({ budget, enableSummary: true });

    await hub.run(agent, "One");
    expect(await purposesOf(user)).toEqual(["step", "summary"]);

    expect(await hub.run(agent, "Two")).toMatchObject({ text: "Done.", errorCode: "4290101" });
    expect(await used()).toMatchObject({ calls: 3, cost: 0.009 });
    expect(provider.requests).toHaveLength(3);
  });

  test("a cost budget refuses a summary model without a price", async () => {
    const api = await server.gateway.addUser();
    const { modelProviderId: summaryModelProviderId } = await addAgent(api, provider);
    const { agent, hub } = await setUp({
      ...{ api, budget: { monthlyCost: 5 } },
      ...{ enableSummary: true, summaryModelProviderId },
    });

    expect((await hub.run(agent, "Hi")).errorCode).toBe("4030110");
    expect(provider.requests).toHaveLength(1);
  });

  test("a compaction is charged, and the step after it is refused if it used the budget up", async () => {
    const limits = { maxContextWindowTokens: 4000, maxOutputTokens: 500 };
    const { user, agent, hub, used } = await setUp({ budget: { monthlyTokens: 2000 }, limits });

    await hub.run(agent, "word ".repeat(1500));
    expect((await hub.run(agent, "word ".repeat(1500))).errorCode).toBe("4290101");

    expect(await purposesOf(user)).toEqual(["compaction"]);
    expect(await used()).toMatchObject({ calls: 2, totalTokens: 2200 });
    expect(provider.requests).toHaveLength(2);
  });
});

describe("other people's agents", () => {
  const addSharedAgent = () => addAgent(server.api, provider, { isShared: true });

  test("a shared agent is charged to whoever runs it, under their budget", async () => {
    const { hub, used } = await setUp({ budget: { monthlyTokens: 1000 } });
    const agent = await addSharedAgent();

    await hub.run(agent, "Hi");
    expect(await used()).toMatchObject({ totalTokens: 1100 });
    await expect(hub.start(agent, "Hi")).rejects.toThrow(/used up/);
  });

  test("an application's users share the budget of its key, and do not see it", async () => {
    const [agent, backend] = [await addSharedAgent(), await server.gateway.admin()];
    await server.api.put("/api/budgets", { scope: "key", id: backend.keyId, monthlyTokens: 1000 });

    async function embed(externalId) {
      const { token } = await backend.post("/api/auth/embedding-tokens", {
        application: "shop",
        externalId,
        agentIds: [agent.id],
      });

      return createCaller(server.gateway, { key: token });
    }
    const [ann, bob] = [await embed("ann"), await embed("bob")];

    provider.script(answer);
    await (await openHub(server.gateway, ann)).run(agent, "Hi");

    await expect((await openHub(server.gateway, bob)).start(agent, "Hi")).rejects.toThrow(
      /This API key's monthly budget/,
    );
    expect((await bob.get("/api/budgets/standing")).budgets).toEqual([]);
  });
});

describe("the cap on running turns", () => {
  test("of turns that start together, only as many as the cap are admitted", async () => {
    const { user, agent, open } = await setUp({ budget: { maxRunningTurns: 2 } });
    const hubs = await Promise.all([open(), open(), open(), open()]);
    const taps = [createTap(), createTap()];
    provider.script(...taps.map((text) => ({ text })), answer);

    const starts = await Promise.allSettled(hubs.map((hub) => hub.start(agent, "Go")));
    const refusals = starts.flatMap(({ reason }) => reason?.message ?? []);
    expect(refusals).toEqual(Array(2).fill(expect.stringContaining("at most 2 turns at once")));
    expect(await user.get("/api/budgets/standing")).toMatchObject({ runningTurns: 2 });

    for (const tap of taps) tap.end("Done.");
    await expect.poll(() => user.get("/api/budgets/standing")).toMatchObject({ runningTurns: 0 });
    expect((await (await open()).run(agent, "Go")).status).toBe("completed");
  });

  test("without a budget, the 100th turn is admitted and the 101st is not", async () => {
    const { user, agent, hub, open } = await setUp();
    await server.gateway.query(
      `insert into conversations (owner_id, id, project_id, title, folded_title, create_time,
         update_time, last_status, turn_count, message_count)
       select ?, value, '', '', '', '', '9999', 'running', 1, 1 from json_each(?)`,
      user.userId,
      JSON.stringify(Array.from({ length: 99 }, () => randomUUID())),
    );

    const { tap } = await startSlowly(hub, agent);

    await expect((await open()).start(agent, "Go")).rejects.toThrow("at most 100 turns at once");
    tap.end();
  });

  test("a turn that waits does not count, and goes on only when there is room", async () => {
    const tools = builtIn("ask_user_question");
    const { user, agent, hub, open } = await setUp({ budget: { maxRunningTurns: 1 }, tools });
    const options = ["Tea", "Milk"].map((label) => ({ label, description: label }));
    const questions = [{ question: "Which?", header: "Drink", options }];
    const standing = () => user.get("/api/budgets/standing");

    provider.script({ ...calling(["ask_user_question", { questions }]), usage });
    const turnId = await hub.start(agent, "Ask me");
    const [request] = await requestsOf(hub, turnId);
    const reply = () => respond(hub, request, { responseData: { answers: { "Which?": "Tea" } } });
    await expect.poll(standing).toMatchObject({ runningTurns: 0 });

    const other = await open();
    const running = await startSlowly(other, agent);
    await expect(reply()).rejects.toThrow(/at most 1 turn at once/);

    running.tap.end();
    await other.finished(running.id);

    const tap = createTap();
    provider.script({ text: tap });
    await reply();
    await expect(other.start(agent, "Go")).rejects.toThrow(/at most 1 turn at once/);

    tap.end("Tea it is.");
    expect((await hub.finished(turnId)).status).toBe("completed");
  });
});
