// What each operation of the OpenAPI document is called with.
import { createHash, randomBytes, randomUUID } from "node:crypto";
import { runTurn } from "../harness/turns.ts";
import { type Credentials, cookiesOf, send, visit } from "../sides/http.ts";
import { openHub } from "../sides/hub.ts";
import type { Size } from "./case.ts";
import { addLongConversation, downloadBackup } from "./long-conversation.ts";
import { type Collection, createKeyRecord, drafts, formOf, type Site } from "./site.ts";

export interface Input {
  /** Of the path and the query. Unless they are given, ids name the long conversation. */
  values?: Record<string, string>;
  body?: object;
  /** By default the administrator's key, or a login where the operation needs one. */
  credentials?: Credentials;
  /** What the answer, its redirect or its refusal must hold. */
  expects?: string;
}

type Inputs = Record<string, (site: Site) => Input | Promise<Input>>;

const takeNothing = `
  getSession getCsrfToken listLoginProviders listApiKeys listUsers listProviders listModels
  listModelProviders listAgents pageAgents listExternalOptions listProjects listConversations
  listConversationActivity getConversation listConversationMessages listConversationTurns
  listConversationTurnMessages listProviderSessions getDashboardStats getUsage listBudgets
  getBudgetStanding listTurnReports beginBackup listConversationsForBackup backUpConversation
  listTools listToolsByCategory listMcpServers pageMcpServers listRunners listSkills pageSkills
  listQuickPrompts getQuickPromptLists getServerInfo checkLive checkReady reencryptSecrets
  listAgentflows listConnections listNotifications getAcpRegistry streamNotifications`;

const access: Inputs = {
  login: async ({ workerd, bindings }) => ({
    body: { password: bindings.AGW_ADMIN_PASSWORD },
    credentials: await visit(workerd.url),
  }),
  logout: async (site) => ({ credentials: await site.signIn() }),
  changePassword: ({ bindings: { AGW_ADMIN_PASSWORD: password } }) => ({
    body: { currentPassword: password, newPassword: password },
  }),

  beginProviderLogin: () => ({ values: { providerId: "company" }, expects: "/authorize" }),
  finishProviderLogin: async (site) => {
    const { credentials, ...values } = await beginLogin(site);

    return { values: { providerId: "company", ...values }, credentials, expects: "/dashboard/" };
  },
  exchangeDesktopCode: async (site) => ({ body: await desktopCode(site) }),

  createApiKey: () => ({ body: { name: randomUUID() } }),
  revokeApiKey: async (site) => ({ values: { id: (await createKeyRecord(site)).id } }),
  revokeOwnKey: async (site) => ({
    credentials: { authorization: `Bearer ${(await createKeyRecord(site)).token}` },
  }),
  createEmbeddingToken: async ({ create }) => {
    const agentIds = [await create("agents", { isShared: true })];

    return { body: { application: "shop", externalId: randomUUID(), agentIds } };
  },
  updateUser: () => ({ body: { id: "10001", isDisabled: true } }),

  setBudget: () => ({ body: userBudget }),
  deleteBudget: async ({ call }) => {
    await call("PUT", "/api/budgets", userBudget);

    return { values: { scope: "user", id: userBudget.id } };
  },
};

const userBudget = { scope: "user", id: "10002", monthlyTokens: 1_000_000 };

const settings: Inputs = {
  ...recordInputs("Agent", "agents"),
  ...recordInputs("Project", "projects"),
  ...recordInputs("Provider", "providers"),
  ...recordInputs("Model", "models"),
  ...recordInputs("ModelProvider", "model-providers"),
  ...recordInputs("McpServer", "mcp-tool-servers"),
  ...recordInputs("Skill", "skills"),

  setAgentEnabled: ({ agent }) => ({ body: { agentId: agent.id, enable: true } }),
  getPermissionCapabilities: ({ agent }) => ({ values: { id: agent.id } }),
  getInputCapabilities: ({ agent }) => ({ values: { id: agent.id } }),
  getSuggestions: ({ agent }) => ({ values: { agentId: agent.id } }),

  previewAgentCard: (site) => ({ body: remoteEndpoint(site) }),
  refreshAgentCard: async (site) => {
    const remote = { type: 1, externalAgentKind: 4, systemPrompt: "", modelProviderId: null };
    const agentId = await site.create("agents", { ...remote, a2aEndpoint: remoteEndpoint(site) });

    return { body: { agentId } };
  },

  discoverModels: ({ neighbours }) => ({
    body: { providerType: "OpenAIChatCompletions", endpoint: `${neighbours.url}/v1`, apiKey: "-" },
  }),
  connectMcpServer: async ({ create, size }) => ({
    body: { mcpToolServerId: await create("mcp-tool-servers") },
    expects: `look_up_${size.tools - 1}`,
  }),
  getTool: () => ({ values: { name: "ask_user_question" } }),
  listSkillFiles: async ({ create }) => ({ values: { id: await create("skills") } }),
  getSkillFile: async ({ create }) => ({
    values: { id: await create("skills"), path: "SKILL.md" },
  }),

  replaceQuickPrompts: async ({ call }) => {
    const { userVersion } = await call<{ userVersion: number }>("GET", "/api/quick-prompts/manage");
    const items = [{ id: "sum", label: "Sum up", text: "Sum this up:" }];

    return { values: { kind: "user" }, body: { version: userVersion, items } };
  },
};

const conversations: Inputs = {
  exportConversation: ({ turnId }) => ({ expects: turnId }),
  renameConversation: () => ({ body: { title: randomUUID() } }),
  getConversationImage: () => ({ values: { messageId: randomUUID(), path: "image.png" } }),
  clearConversation: async (site) => ({
    values: { conversationId: (await addLongConversation(site)).conversationId },
  }),
  deleteConversation: async (site) => ({ values: await shortConversation(site, site.projectId) }),
  deleteConversations: async (site) => {
    const { projectId } = await shortConversation(site, await site.create("projects"));

    return { values: { projectId } };
  },

  // Only a runner's coding agent has a session, so this times the search for one.
  archiveProviderSession: ({ projectId, conversationId }) => ({
    body: { projectId, conversationId, bindingId: randomUUID() },
    expects: "No such session.",
  }),
};

const backups: Inputs = {
  endBackup: async (site) => ({ values: { snapshot: await takeSnapshot(site) } }),
  backUpRows: async (site) => ({ values: { snapshot: await takeSnapshot(site), table: "agents" } }),
  checkBackup: () => ({ body: { migrations: [], secretSamples: [] } }),

  restoreRows: async (site) => {
    const query = `snapshot=${await takeSnapshot(site)}&table=agents`;
    const page = JSON.stringify(await site.call("GET", `/api/backup/rows?${query}`));

    return { body: formOf({ page: new File([page], "page.json") }) };
  },
  restoreConversation: async (site) => ({ body: await downloadBackup(site, site.conversationId) }),
};

export const inputs: Inputs = {
  ...Object.fromEntries(wordsOf(takeNothing).map((id) => [id, () => ({})])),
  ...access,
  ...settings,
  ...conversations,
  ...backups,
};

/** The operations that list, count or copy all there is of something. */
export const growing: Record<string, keyof Size> = {
  ...growWith("tools", "connectMcpServer"),
  ...growWith(
    "records",
    `listAgents pageAgents listUsers listConversations getDashboardStats getUsage beginBackup
     endBackup backUpRows restoreRows listConversationsForBackup reencryptSecrets`,
  ),
  ...growWith(
    "settings",
    `listApiKeys listProviders listModels listModelProviders listProjects listMcpServers
     pageMcpServers listSkills pageSkills listBudgets`,
  ),
  ...growWith(
    "turns",
    "exportConversation clearConversation backUpConversation restoreConversation",
  ),
};

interface Variant {
  words: string;
  values: Record<string, string>;
  growsWith?: keyof Size;
}

const search: Variant = {
  words: "searching",
  values: { search: "record-00042" },
  growsWith: "records",
};

/** Queries that make an operation do another job. */
export const variants: Record<string, Variant[]> = {
  pageAgents: [search],
  listUsers: [search],
  listConversations: [search],
  listConversationMessages: [{ words: "the newest", values: { direction: "older" } }],
  exportConversation: [
    { words: "as Markdown", values: { format: "markdown" }, growsWith: "turns" },
  ],
  getUsage: [{ words: "by agent", values: { groupBy: "agent" }, growsWith: "records" }],
  listTurnReports: [{ words: "the failed", values: { status: "failed" }, growsWith: "records" }],
};

function wordsOf(text: string): string[] {
  return text.trim().split(/\s+/);
}

function growWith(dimension: keyof Size, ids: string): Record<string, keyof Size> {
  return Object.fromEntries(wordsOf(ids).map((id) => [id, dimension]));
}

/** The four operations on one record of a collection. */
function recordInputs(noun: string, collection: Collection): Inputs {
  const existing = async (site: Site): Promise<Input> => ({
    values: { id: await site.create(collection) },
  });
  const draft = async (site: Site): Promise<Input> => ({ body: await drafts[collection](site) });

  return {
    [`create${noun}`]: draft,
    [`get${noun}`]: existing,
    [`update${noun}`]: async (site) => ({ ...(await existing(site)), ...(await draft(site)) }),
    [`delete${noun}`]: existing,
  };
}

function remoteEndpoint({ neighbours }: Site): object {
  return { cardUrl: `${neighbours.url}/card.json` };
}

async function shortConversation(
  site: Site,
  projectId: string,
): Promise<{ projectId: string; conversationId: string }> {
  const chat = await openHub({ ...site, projectId });
  await runTurn(chat, site.model.script(1)).finally(chat.close);

  return { projectId, conversationId: chat.conversationId };
}

async function takeSnapshot({ call }: Site): Promise<string> {
  return String((await call<{ snapshot: number }>("POST", "/api/backup/snapshot")).snapshot);
}

/** What a browser brings back from the identity provider. */
async function beginLogin(
  { workerd }: Site,
  destination = {},
): Promise<{ credentials: Credentials; state: string; code: string }> {
  const query = new URLSearchParams({ providerId: "company", ...destination });
  const response = await send("GET", `${workerd.url}/api/auth/oidc/login?${query}`, {});

  return {
    credentials: { cookie: cookiesOf(response).join("; ") },
    state: redirectValue(response, "state"),
    code: "code",
  };
}

async function desktopCode(site: Site): Promise<{ code: string; codeVerifier: string }> {
  const codeVerifier = randomBytes(32).toString("base64url");
  const { credentials, ...answer } = await beginLogin(site, {
    client: "desktop",
    clientState: randomBytes(32).toString("base64url"),
    codeChallenge: createHash("sha256").update(codeVerifier).digest("base64url"),
    codeChallengeMethod: "S256",
  });

  const callback = `${site.workerd.url}/api/auth/oidc/callback/company`;
  const response = await send("GET", `${callback}?${new URLSearchParams(answer)}`, credentials);

  return { code: redirectValue(response, "code"), codeVerifier };
}

function redirectValue(response: Response, name: string): string {
  return String(new URL(String(response.headers.get("location"))).searchParams.get(name));
}
