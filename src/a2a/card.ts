import type { RunnableAgent } from "../agents/runnable.ts";
import type { Version } from "./versions.ts";

export const advertisedPrefix = "/a2a";

const inputModes = [
  "text/plain",
  "application/json",
  "image/png",
  "image/jpeg",
  "image/gif",
  "image/webp",
  "application/pdf",
];

const aboutKeys = "An API key of this gateway.";

/** What each version spells in its own way. */
const spellings: Record<Version, (url: string) => object> = {
  "1.0": () => ({
    securitySchemes: {
      apiKey: { httpAuthSecurityScheme: { scheme: "Bearer", description: aboutKeys } },
    },
    securityRequirements: [{ schemes: { apiKey: { list: [] } } }],
  }),
  "0.3": (url) => ({
    url,
    preferredTransport: "JSONRPC",
    protocolVersion: "0.3.0",
    securitySchemes: { apiKey: { type: "http", scheme: "bearer", description: aboutKeys } },
    security: [{ apiKey: [] }],
  }),
};

/** Not written by the A2A library, which is slow to load and drops required lists that are empty. */
export function cardOf(agent: RunnableAgent, origin: string, version: Version): object {
  const url = `${origin}${advertisedPrefix}/${encodeURIComponent(agent.name.toWellFormed())}`;
  const title = agent.displayName || agent.name;
  const description = agent.description || title;

  return {
    name: agent.name,
    description,
    version: "1.0",
    // In the card of 0.3 too, for clients of 1.0 that name no version when they fetch it.
    supportedInterfaces: Object.keys(spellings).map((protocolVersion) => ({
      url,
      protocolBinding: "JSONRPC",
      protocolVersion,
    })),
    capabilities: { streaming: true, pushNotifications: false },
    defaultInputModes: inputModes,
    defaultOutputModes: agent.responseSchema ? ["application/json"] : ["text/plain"],
    skills: [{ id: agent.name, name: title, description, tags: ["agent"] }],
    ...spellings[version](url),
  };
}
