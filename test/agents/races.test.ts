import { eq } from "drizzle-orm";
import { describe, expect, test } from "vitest";
import { skills } from "../../src/skills/tables.ts";
import {
  addAgent,
  addEquipment,
  addLink,
  agentBody,
  agentUpdate,
  externalBody,
  providerBody,
} from "./fixtures.ts";
import { useWatchedGateway } from "./watched-database.ts";

const { server, watching } = await useWatchedGateway();

const write = /^(insert into|update) "(agents|providers|projects|mcp_servers)"/;

/** Lets `rival` run after the action has made its checks, and before it writes. */
function withRival(rival, action) {
  let hasRun = false;

  return watching(async (statements) => {
    if (hasRun || !statements.some((sql) => write.test(sql))) return;

    hasRun = true;
    await rival();
  }, action);
}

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
