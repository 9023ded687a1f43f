import { randomUUID } from "node:crypto";
import type { AgwMessage } from "../../src/client/messages.ts";
import type { Stage, StartOptions } from "../harness/stage.ts";
import { createKey, dataOf, send, signIn } from "./http.ts";
import { openHub, textOf } from "./hub.ts";
import { type Side, systemPrompt } from "./side.ts";

/** agw-edge, as wrangler.toml deploys it. */
export interface Gateway extends Side {
  /** The administrator's API key. */
  key: string;
  /** The settings that it was started with. */
  bindings: { AGW_SECRET: string; AGW_ADMIN_PASSWORD: string };
  agent: { id: string; name: string; modelProviderId: string };
  projectId: string;
  /** Calls the JSON API with the key, and gives the envelope's `data`. */
  call<Data>(method: string, path: string, body?: object): Promise<Data>;
}

/** The administrator's built-in project. */
const projectId = "11111111-1111-1111-1111-000000000001";

export async function startGateway(stage: Stage, options?: StartOptions): Promise<Gateway> {
  // Production refuses a model on loopback.
  const bindings = {
    AGW_ENVIRONMENT: "Development",
    AGW_SECRET: randomUUID(),
    AGW_ADMIN_PASSWORD: randomUUID(),
    ...options?.bindings,
  };

  const workerd = await stage.start("gateway", { ...options, bindings });
  const login = await signIn(workerd.url, bindings.AGW_ADMIN_PASSWORD);
  const key = await createKey(workerd.url, login, "bench");

  const call: Gateway["call"] = async (method, path, body) =>
    dataOf(await send(method, workerd.url + path, { authorization: `Bearer ${key}` }, body));

  const gateway: Gateway = {
    workerd,
    key,
    bindings,
    projectId,
    call,
    agent: await createAgent(call, stage.model.url),
    open: (conversationId) => openHub(gateway, conversationId),

    async history(conversationId): Promise<string> {
      const path = `/api/projects/${projectId}/conversations/${conversationId}/messages`;
      const { items } = await call<{ items: AgwMessage[] }>("GET", path);

      return items.map(textOf).join("");
    },
  };

  return gateway;
}

async function createAgent(call: Gateway["call"], modelUrl: string): Promise<Gateway["agent"]> {
  const { models } = await call<{ models: { id: string }[] }>("POST", "/api/providers", {
    name: "fake",
    providerType: "OpenAIChatCompletions",
    endpoint: modelUrl,
    authConfigs: [{ apiKey: "fake" }],
    modelNames: ["fake"],
    // Both sides then send the model the whole conversation.
    modelLimits: { fake: { maxContextWindowTokens: 1_000_000, maxOutputTokens: 32_000 } },
  });

  return call("POST", "/api/agents", newAgent("bench", models[0]?.id));
}

export function newAgent(name: string, modelProviderId?: string): object {
  return { name, displayName: name, description: "", systemPrompt, modelProviderId };
}
