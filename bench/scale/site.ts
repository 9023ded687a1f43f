import { randomUUID } from "node:crypto";
import { strToU8, zipSync } from "fflate";
import type { Model } from "../harness/model.ts";
import type { Stage, StartOptions } from "../harness/stage.ts";
import { type Gateway, newAgent, startGateway } from "../sides/gateway.ts";
import { type Credentials, dataOf, send, signIn } from "../sides/http.ts";
import { addRecords, copyRow, named } from "../sides/records.ts";
import type { Size } from "./case.ts";
import { addLongConversation } from "./long-conversation.ts";
import { type Neighbours, startNeighbours } from "./neighbours.ts";

/** A gateway that has been in use for a while. */
export interface Site extends Gateway {
  size: Size;
  model: Model;
  neighbours: Neighbours;
  /** The administrator. */
  ownerId: string;
  /** The long conversation, and its last turn. */
  conversationId: string;
  turnId: string;
  withKey: Credentials;
  signIn(): Promise<Credentials>;
  /** Makes a record, and gives its id. */
  create(collection: Collection, changes?: object): Promise<string>;
}

const uniqueName = (): string => `name-${randomUUID()}`;

/** The body that makes a new record of each collection, or replaces one. */
export const drafts = {
  agents: ({ agent }: Site) => newAgent(uniqueName(), agent.modelProviderId),
  projects: () => ({ name: uniqueName() }),
  models: () => ({ name: uniqueName(), maxContextWindowTokens: 128_000, maxOutputTokens: 16_000 }),

  providers: ({ model }: Site) => ({
    name: uniqueName(),
    providerType: "OpenAIChatCompletions",
    endpoint: model.url,
    authConfigs: [{ apiKey: "fake" }],
  }),

  "model-providers": async ({ create }: Site): Promise<object> => ({
    modelId: await create("models"),
    providerId: await create("providers"),
  }),

  "mcp-tool-servers": ({ neighbours, size }: Site) => ({
    name: uniqueName(),
    transportType: "http",
    url: neighbours.mcpUrl(size.tools, 1000),
  }),

  skills(): FormData {
    const text = `---\nname: skill\ndescription: A skill\n---\n${"Do it well. ".repeat(400)}`;

    return formOf({
      Name: uniqueName(),
      Description: "A skill",
      Archive: new File([zipSync({ "SKILL.md": strToU8(text) }).slice()], "skill.zip"),
    });
  },
};

export type Collection = keyof typeof drafts;

export function formOf(fields: Record<string, string | File>): FormData {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.set(name, value);

  return form;
}

export async function startSite(stage: Stage, size: Size, options: StartOptions): Promise<Site> {
  const neighbours = await startNeighbours();
  const bindings = { AGW_LOGIN_PROVIDERS: neighbours.loginProviders };
  const gateway = await startGateway(stage, { ...options, bindings });

  const { userId } = await gateway.call<{ userId: string }>("GET", "/api/auth/session");
  await gateway.call("PUT", "/api/budgets", { scope: "default", maxRunningTurns: 1000 });
  await addRecords(stage.model, gateway, size.records);

  const site: Site = {
    ...gateway,
    size,
    model: stage.model,
    neighbours,
    ownerId: userId,
    conversationId: "",
    turnId: "",
    withKey: { authorization: `Bearer ${gateway.key}` },
    signIn: () => signIn(gateway.workerd.url, gateway.bindings.AGW_ADMIN_PASSWORD),

    async create(collection, changes): Promise<string> {
      const draft = Object.assign(await drafts[collection](site), changes);

      return (await gateway.call<{ id: string }>("POST", `/api/${collection}`, draft)).id;
    },
  };

  await addSettings(site);
  await addUse(site);

  return Object.assign(site, await addLongConversation(site));
}

async function addSettings(site: Site): Promise<void> {
  const copy = (table: string, changes: Record<string, string> = named): Promise<void> =>
    copyRow(site, table, site.size.settings, changes);

  await site.create("projects");
  await site.create("skills");
  await site.create("mcp-tool-servers");
  for (const table of ["projects", "skills", "mcp_servers", "providers", "models"]) {
    await copy(table);
  }
  await copy("links", { id: named.id, model_id: named.id, provider_id: named.id });

  await createKeyRecord(site);
  await copy("credentials", { ...named, folded_name: named.name, token_hash: named.id });
}

export async function createKeyRecord(site: Site): Promise<{ id: string; token: string }> {
  const url = `${site.workerd.url}/api/auth/tokens`;

  return dataOf(await send("POST", url, await site.signIn(), { name: uniqueName() }));
}

/** Users, and what ten days of turns leave behind. The newest copies are today's. */
async function addUse(site: Site): Promise<void> {
  const { records } = site.size;
  const recordId = `printf('00000000-0000-7000-8000-%012d', number % ${records})`;

  await copyRow(site, "users", records, {
    id: "printf('%d', 10000 + number)",
    serial: "10000 + number",
    display_name: named.name,
    is_admin: "false",
  });
  await copyRow(site, "usage", records * 10, {
    agent_id: recordId,
    day: `date('now', -(number / ${records}) || ' days')`,
  });
  await copyRow(site, "turns", records * 10, {
    id: named.id,
    conversation_id: recordId,
    status: "'completed'",
    // Every tenth is an A2A task.
    context_id: `iif(number < ${records}, ${recordId}, null)`,
  });
}
