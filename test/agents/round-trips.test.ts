import { expect, test } from "vitest";
import { skillForm } from "../skills/archives.ts";
import { addAgent, addEquipment, addLink, agentBody, providerBody } from "./fixtures.ts";
import { plansOf, useWatchedGateway } from "./watched-database.ts";

const { server, tripsOf } = await useWatchedGateway();

test("every read is one round trip, and scans no table", async () => {
  const { api } = server;
  const link = await addLink(api);
  const { id } = await api.post("/api/agents", agentBody(link.id));
  const [project] = await api.get("/api/projects");
  const skill = await api.post("/api/skills", skillForm());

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
    "/api/skills/paged",
    `/api/skills/files?id=${skill.id}`,
    `/api/skills/file?id=${skill.id}`,
    "/api/mcp-tool-servers/paged",
    "/api/quick-prompts",
  ]) {
    const trips = await tripsOf(() => api.get(path));

    expect(trips, path).toHaveLength(1);
    expect(plansOf(trips[0]).join("\n"), path).not.toMatch(/^SCAN (?!json_each)/m);
  }
});

test("a page of agents is read in the order of an index", async () => {
  const [statements] = await tripsOf(() => server.api.get("/api/agents/paged"));
  const plan = plansOf(statements).join("\n");

  expect(plan).toContain("SEARCH agents USING INDEX agents_by_change");
  expect(plan).not.toContain("TEMP B-TREE");
});

test("a write looks up the records that it names, and reads none of the owner's others", async () => {
  const user = await server.gateway.addUser();
  const equipment = await addEquipment(server.gateway, user);
  const { id, modelProviderId } = await addAgent(user);

  const trips = await tripsOf(async () => {
    await user.post("/api/agents", agentBody(modelProviderId, equipment));
    await user.post("/api/mcp-tool-servers", {
      name: "files",
      transportType: "stdio",
      agentIds: [id],
    });
  });

  expect(plansOf(trips.flat()).join("\n")).not.toMatch(/\(owner_id=\?\)|^SCAN (?!json_each)/m);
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
