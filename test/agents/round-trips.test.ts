import { eq } from "drizzle-orm";
import { afterAll, describe, expect, test } from "vitest";
import { skills } from "../../src/skills/tables.ts";
import { useGateway } from "../support/gateway.ts";
import { startLibsqlServer } from "../support/libsql-server.ts";
import {
  addAgent,
  addEquipment,
  addLink,
  agentBody,
  agentUpdate,
  externalBody,
  providerBody,
} from "./fixtures.ts";

// On a database server of its own, which shows each round trip and can hold one back.

const libsql = await startLibsqlServer();
const server = useGateway(libsql.settings);

afterAll(() => libsql.stop());

function statementsIn(requests) {
  return requests.flatMap(({ sql, stmt }) => sql ?? stmt?.sql ?? []);
}

/** The statements of each round trip that the action causes. */
async function tripsOf(action) {
  const trips = [];
  libsql.beforeAnswer = (_, requests) => trips.push(statementsIn(requests));
  await action();
  libsql.beforeAnswer = () => {};

  return trips;
}

async function planOf(statements) {
  const driver = server.gateway.driver();
  const explained = statements.map((sql) => ({
    sql: `explain query plan ${sql}`,
    params: [...sql.matchAll(/\?/g)].map(() => null),
  }));

  return (await driver(explained)).flat().map((row) => row.at(-1));
}

/** Lets `rival` run after the action has made its checks, and before it writes. */
function withRival(rival, action) {
  libsql.beforeAnswer = async (_, requests) => {
    if (
      !statementsIn(requests).some((sql) =>
        /^(insert into|update) "(agents|providers|projects|mcp_servers)"/.test(sql),
      )
    )
      return;

    libsql.beforeAnswer = () => {};
    await rival();
  };

  return action();
}

test("every read is one round trip, and scans no table", async () => {
  const { api } = server;
  const link = await addLink(api);
  const { id } = await api.post("/api/agents", agentBody(link.id));
  const [project] = await api.get("/api/projects");

  for (const path of [
    "/api/agents",
    "/api/agents/paged",
    "/api/agents/paged?search=a",
    `/api/agents/${id}`,
    `/api/agents/permission-capabilities?id=${id}`,
    `/api/agents/input-capabilities?id=${id}`,
    `/api/agents/suggestions?agentId=${id}&projectId=${project.id}`,
    "/api/agents/external-options",
    "/api/providers",
    `/api/providers/${link.providerId}`,
    "/api/models",
    `/api/models/${link.modelId}`,
    "/api/model-providers",
    `/api/model-providers?providerId=${link.providerId}`,
    `/api/model-providers/${link.id}`,
    "/api/projects",
    `/api/projects/${project.id}`,
  ]) {
    const trips = await tripsOf(() => api.get(path));
    const plan = await planOf(trips[0]);

    expect(trips, path).toHaveLength(1);
    expect(
      plan.filter((step) => /^SCAN (?!json_each)/.test(step)),
      path,
    ).toEqual([]);
  }
});

test("a page of agents is read in the order of an index", async () => {
  const [statements] = await tripsOf(() => server.api.get("/api/agents/paged"));
  const plan = (await planOf(statements)).join("\n");

  expect(plan).toContain("SEARCH agents USING INDEX agents_by_change");
  expect(plan).not.toContain("TEMP B-TREE");
});

test("every write is at most three round trips", async () => {
  const user = await server.gateway.addUser();
  const equipment = await addEquipment(server.gateway, user);
  const link = await addLink(user);
  const limits = { maxContextWindowTokens: 100, maxOutputTokens: 10 };
  const model = await user.post("/api/models", { name: "linked", ...limits });

  for (const [list, body] of [
    ["/api/models", { name: "counted", ...limits }],
    ["/api/model-providers", { modelId: model.id, providerId: link.providerId }],
    ["/api/providers", providerBody({ modelNames: ["a", "b", "c"] })],
    ["/api/agents", agentBody(link.id, equipment)],
    ["/api/projects", { name: "counted", ...equipment }],
  ]) {
    let path = "";

    for (const write of [
      async () => {
        path = `${list}/${(await user.post(list, body)).id}`;
      },
      () => user.put(path, body),
      () => user.delete(path),
    ]) {
      // The janitor, which a deletion wakes, makes trips of its own.
      const trips = (await tripsOf(write)).filter(
        (trip) => !/strftime|_snapshot_/.test(trip.join()),
      );

      expect(trips.length, list).toBeLessThanOrEqual(3);
    }
  }
});

describe("between a write's checks and the write", () => {
  test("its link is deleted: no agent is made", async () => {
    const user = await server.gateway.addUser();
    const link = await addLink(user);

    await expect(
      withRival(
        () => user.delete(`/api/providers/${link.providerId}`),
        () => user.post("/api/agents", agentBody(link.id)),
      ),
    ).rejects.toMatchObject({ code: 4000001, title: expect.stringContaining("meanwhile") });
    expect(await user.get("/api/agents")).toEqual([]);
  });

  test("its skill is deleted: the agent is made without it", async () => {
    const user = await server.gateway.addUser();
    const equipment = await addEquipment(server.gateway, user);
    const database = server.gateway.database();

    const agent = await withRival(
      () => database.delete(skills).where(eq(skills.ownerId, user.userId)),
      () => user.post("/api/agents", externalBody(1, equipment)),
    );

    expect(agent).toMatchObject({ agentSkillRelations: [], agentMcpToolServers: [{}] });
  });

  test("the agent is deleted: it stays deleted", async () => {
    const user = await server.gateway.addUser();
    const equipment = await addEquipment(server.gateway, user);
    const agent = await addAgent(user);
    const path = `/api/agents/${agent.id}`;

    await expect(
      withRival(
        () => user.delete(path),
        () => user.put(path, agentUpdate(agent, equipment)),
      ),
    ).rejects.toMatchObject({ code: 4040007 });
  });

  test("the provider is deleted: no model is made", async () => {
    const user = await server.gateway.addUser();
    const path = `/api/providers/${(await user.post("/api/providers", providerBody())).id}`;

    await expect(
      withRival(
        () => user.delete(path),
        () => user.put(path, providerBody({ modelNames: ["a"] })),
      ),
    ).rejects.toMatchObject({ code: 4040007 });
    expect(await user.get("/api/models")).toEqual([]);
  });

  test("the provider's key is replaced: a mask does not bring the old one back", async () => {
    const withKey = (apiKey) => providerBody({ authConfigs: [{ apiKey }] });
    const provider = await server.api.post("/api/providers", withKey("old"));
    const put = (body) => server.api.put(`/api/providers/${provider.id}`, body);

    await expect(
      withRival(
        () => put(withKey("new")),
        () => put(provider),
      ),
    ).rejects.toThrow("meanwhile");
  });

  test.for(["agent", "provider"])(
    "a Claude Code agent and its provider's type clash: the %s loses",
    async (loser) => {
      const link = await addLink(server.api, { providerType: "Anthropic" });
      const writes = [
        () => server.api.put(`/api/providers/${link.providerId}`, providerBody()),
        () => server.api.post("/api/agents", externalBody(1, { modelProviderId: link.id })),
      ];

      await expect(
        withRival(...(loser === "agent" ? writes : writes.toReversed())),
      ).rejects.toThrow("meanwhile");
    },
  );
});

describe.for([
  ["/api/agents", () => externalBody(1, { systemPrompt: undefined })],
  ["/api/providers", () => providerBody()],
  ["/api/projects", () => ({ name: "edited" })],
  ["/api/mcp-tool-servers", () => ({ name: "edited", transportType: "stdio" })],
])("an update of %s that names the last change", ([list, makeBody]) => {
  async function newRecord() {
    const user = await server.gateway.addUser();
    const body = makeBody();
    const { id, createTime } = await user.post(list, { ...body, systemPrompt: "" });

    return {
      createTime,
      read: () => user.get(`${list}/${id}`),
      put: (lastChangeTime, description) =>
        user.put(`${list}/${id}?${new URLSearchParams({ lastChangeTime })}`, {
          ...body,
          description,
        }),
    };
  }

  test("is made while that is the last, however its time is spelled", async () => {
    const { createTime, put } = await newRecord();
    const { updateTime } = await put(createTime, "first");

    expect(await put(updateTime.replace("Z", "0000+00:00"), "second")).toMatchObject({
      description: "second",
    });
  });

  test("is refused after another, even one that comes between its checks and its write", async () => {
    const { createTime, read, put } = await newRecord();
    const mine = () => put(createTime, "mine");

    await expect(withRival(() => put(createTime, "theirs"), mine)).rejects.toMatchObject({
      code: 4090101,
    });
    await expect(mine()).rejects.toMatchObject({ code: 4090101 });
    expect(await read()).toMatchObject({ description: "theirs" });
  });
});
