import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import { skills } from "../../src/skills/tables.ts";
import { mcpServers } from "../../src/tools/tables.ts";

export const unknownId = "019b7a3e-0000-7000-8000-00000000dead";

export function providerBody(fields = {}) {
  return {
    name: randomUUID(),
    providerType: "OpenAIChatCompletions",
    endpoint: "https://models.example.com/v1",
    ...fields,
  };
}

/** A new provider with one model. Gives the link. */
export async function addLink(api, fields = {}) {
  const body = providerBody({ modelNames: [randomUUID()], ...fields });

  return (await api.post("/api/providers", body)).models[0];
}

export function agentBody(modelProviderId, fields = {}) {
  return {
    name: randomUUID(),
    displayName: "Agent",
    description: "",
    systemPrompt: "Be brief.",
    modelProviderId,
    ...fields,
  };
}

/** A new System agent, on a link of its own. */
export async function addAgent(api, fields = {}) {
  return api.post("/api/agents", agentBody((await addLink(api)).id, fields));
}

/** The least that an update of a System agent must hold. */
export function agentUpdate({ displayName, description, systemPrompt, modelProviderId }, fields) {
  return { displayName, description, systemPrompt, modelProviderId, ...fields };
}

export function externalBody(externalAgentKind, fields = {}) {
  return agentBody(null, { type: 1, externalAgentKind, ...fields });
}

export function tool(name, kind = "tool") {
  return { kind, definition: { name, options: {} } };
}

/** A skill and an MCP server of the user, put straight into the database. */
export async function addEquipment(gateway, { userId: ownerId }, skillName = randomUUID()) {
  const database = gateway.database();
  const [skillId, serverId] = [randomUUID(), randomUUID()];
  const common = { ownerId, createTime: new Date().toISOString(), name: skillName };
  const server = { transportType: "http", url: "https://mcp.example.com", headers: {} };

  await database.batch([
    database.insert(skills).values({ ...common, id: skillId, description: "A skill" }),
    database.insert(mcpServers).values({ ...common, ...server, id: serverId, enabled: true }),
  ]);

  return { skillIds: [skillId], mcpToolServerIds: [serverId] };
}

/** The code in the envelope of each answer. */
export async function codesOf(...answers) {
  return (await Promise.all(answers)).map(({ body }) => body.code);
}

/** One stored row, by column name, with its JSON columns parsed. */
export async function storedRow(gateway, table, id) {
  const database = gateway.database();

  return (await database.select().from(table).where(eq(table.id, id)))[0];
}

/** An object with that many entries. */
export function entries(count, value) {
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`name${index}`, value]));
}
