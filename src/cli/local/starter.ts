import type { Client, Schemas } from "../../client/index.ts";
import { variable } from "../environment.ts";
import { demoModelName, demoModelPath } from "./demo-model.ts";

export const starterName = "starter";

/** The start command changes only providers of these names, and an agent only while it uses one. */
const providerNames = {
  demo: "Scripted demo",
  openAi: "OpenAI (starter)",
  anthropic: "Anthropic (starter)",
};

interface Source {
  name: string;
  providerType: Schemas["ProviderType"];
  endpoint: string;
  apiKey?: string;
  defaultModel: string;
}

type Link = Schemas["ModelProvider"];

export interface StarterOptions {
  url: string;
  /** A starter agent that the user has deleted stays deleted. */
  mayCreate: boolean;
  /** In Production the gateway calls no local address. */
  mayUseDemo: boolean;
}

/** Creates the starter agent, or moves it to the provider whose key is set. Says what it runs on. */
export async function setUpStarter(
  client: Client,
  { url, mayCreate, mayUseDemo }: StarterOptions,
): Promise<string | undefined> {
  const [agents, links] = await Promise.all([
    client.get("/api/agents"),
    client.get("/api/model-providers"),
  ]);

  const agent = agents.find(({ name }) => name === starterName);
  const current = links.find(({ id }) => id === agent?.modelProviderId);
  const isOurs = current && Object.values(providerNames).includes(current.providerName);
  if (agent ? !isOurs : !mayCreate) return current && describe(current, mayUseDemo);

  // Once on a real provider, the agent stays there: its key is stored.
  const wantsDemo = mayUseDemo && (!current || current.providerName === providerNames.demo);
  const source = sourceFromKeys() ?? (wantsDemo ? demoSource(url) : undefined);
  if (!source) return current && describe(current, mayUseDemo);

  const lastModel = current?.providerName === source.name ? current.modelName : undefined;
  const model = (source.apiKey && (variable("AGW_MODEL") ?? lastModel)) || source.defaultModel;
  const link = await saveProvider(client, source, model, links);

  if (!agent) await createAgent(client, link);
  else if (link.id !== current?.id) await moveAgent(client, agent, link);

  return describe(link, mayUseDemo);
}

function describe({ modelName, providerName }: Link, mayUseDemo: boolean): string {
  if (providerName !== providerNames.demo) return `${modelName} from ${providerName}`;

  const demo = mayUseDemo ? "a scripted demo model" : "the demo model, which Production refuses";

  return `${demo} (set OPENAI_API_KEY or ANTHROPIC_API_KEY for a real one)`;
}

function sourceFromKeys(): Source | undefined {
  const openAiKey = variable("OPENAI_API_KEY");
  const anthropicKey = variable("ANTHROPIC_API_KEY");
  const wantsClaude = variable("AGW_MODEL")?.toLowerCase().startsWith("claude");

  if (anthropicKey && (wantsClaude || !openAiKey)) {
    return {
      name: providerNames.anthropic,
      providerType: "Anthropic",
      endpoint: variable("ANTHROPIC_BASE_URL") ?? "https://api.anthropic.com",
      apiKey: anthropicKey,
      defaultModel: "claude-haiku-4-5",
    };
  }

  if (!openAiKey) return undefined;

  // Nearly every service that imitates OpenAI has chat completions, and few have responses.
  const baseUrl = variable("OPENAI_BASE_URL");

  return {
    name: providerNames.openAi,
    providerType: baseUrl ? "OpenAIChatCompletions" : "OpenAIResponses",
    endpoint: baseUrl ?? "https://api.openai.com/v1",
    apiKey: openAiKey,
    defaultModel: "gpt-5.4-mini",
  };
}

function demoSource(url: string): Source {
  return {
    name: providerNames.demo,
    providerType: "OpenAIChatCompletions",
    endpoint: url + demoModelPath,
    defaultModel: demoModelName,
  };
}

/** Gives the provider's link to that model. Its other links stay, since agents may use them. */
async function saveProvider(
  client: Client,
  { name, providerType, endpoint, apiKey }: Source,
  model: string,
  links: Link[],
): Promise<Link> {
  const stored = (await client.get("/api/providers")).find((provider) => provider.name === name);
  const linked = links.filter(({ providerId }) => providerId === stored?.id);

  const body = {
    name,
    providerType,
    endpoint,
    description: stored?.description,
    authConfigs: apiKey ? [{ apiKey, enable: true }] : [],
    modelNames: [...linked.map(({ modelName }) => modelName), model],
  };

  const { models } = stored
    ? await client.put("/api/providers/{id}", { path: { id: stored.id }, body })
    : await client.post("/api/providers", { body });

  const link = models.find(({ modelName }) => modelName === model);
  if (!link) throw new Error(`The provider was saved without its model ${model}.`);

  return link;
}

async function createAgent(client: Client, link: Link): Promise<void> {
  const body = {
    name: starterName,
    displayName: "Starter",
    description: "A first agent to try, change or delete.",
    systemPrompt: "You are a helpful assistant.",
    modelProviderId: link.id,
  };

  await client.post("/api/agents", { body });
}

/** An update replaces the agent, so all that the user has given it is sent back. */
async function moveAgent(
  client: Client,
  agent: Schemas["AgentListItem"],
  link: Link,
): Promise<void> {
  const body = {
    ...agent,
    modelProviderId: link.id,
    mcpToolServerIds: agent.agentMcpToolServers.map(({ mcpToolServerId }) => mcpToolServerId),
    skillIds: agent.agentSkillRelations.map(({ skillId }) => skillId),
  };

  await client.put("/api/agents/{id}", { path: { id: agent.id }, body });
}
