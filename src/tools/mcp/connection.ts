import { openMap, type SealedMap } from "../../platform/secret-maps.ts";
import type { Vault } from "../../platform/vault.ts";

export const mcpTransportTypes = ["http", "sse", "stdio"] as const;

/** How to reach an MCP server over HTTP. Its headers are in clear: never store or log it. */
export interface McpConnection {
  name: string;
  transportType: (typeof mcpTransportTypes)[number];
  url: string;
  headers: Record<string, string>;
}

/** Who asks. A header value names these as `{{userId}}`; one that is absent becomes empty. */
export interface HeaderValues {
  userId: string;
  externalId?: string | null;
  turnId?: string | null;
}

const variables = ["userId", "externalId", "turnId"] as const;
const placeholder = /\{\{([^{}]*)\}\}/g;

export async function toMcpConnection(
  server: Omit<McpConnection, "headers"> & { headers: SealedMap },
  vault: Vault,
  values: HeaderValues,
): Promise<McpConnection> {
  const { name, transportType, url } = server;
  const templates = Object.entries(await openMap(vault, server.headers));
  const headers = templates.map(([header, template]) => [header, fill(template, values)]);

  return { name, transportType, url, headers: Object.fromEntries(headers) };
}

export function hasOnlyKnownPlaceholders(template: string): boolean {
  return [...template.matchAll(placeholder)].every(([, name = ""]) => variableNamed(name));
}

/** Values are percent-encoded, so none can end the header or add a parameter to it. */
function fill(template: string, values: HeaderValues): string {
  return template.replace(placeholder, (whole, name: string) => {
    const variable = variableNamed(name);

    return variable ? encodeURIComponent((values[variable] ?? "").toWellFormed()) : whole;
  });
}

function variableNamed(name: string): keyof HeaderValues | undefined {
  return variables.find((variable) => variable.toLowerCase() === name.trim().toLowerCase());
}
