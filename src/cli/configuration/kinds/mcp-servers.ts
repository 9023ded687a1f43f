import { ifUnchanged } from "../../../client/index.ts";
import type { Mistake } from "../file.ts";
import type { McpServerEntry } from "../format.ts";
import { type Kind, requireFields } from "./kind.ts";

export const mcpServers: Kind<McpServerEntry> = {
  section: "mcpServers",
  noun: "MCP server",
  variablePrefix: "MCP",
  secretFields: ["headers"],
  addressField: "url",
  fieldNames: { transportType: "transport" },

  defaults: () => ({ url: "", transport: "http", description: "", enabled: true, headers: {} }),

  stored: (inventory) =>
    inventory.mcpServers.all.map((server) => ({
      record: server,
      name: server.name,
      entry: {
        url: server.url,
        transport: server.transportType,
        description: server.description ?? "",
        enabled: server.enabled,
        headers: server.headers,
      },
    })),

  check(entry): Mistake[] {
    if (entry.transport !== "stdio") return requireFields(entry, ["url"]);

    return entry.url || Object.keys(entry.headers).length > 0
      ? [
          {
            path: ["transport"],
            problem: "stdio has no url or headers. --prune removes stored ones.",
          },
        ]
      : [];
  },

  async save({ client, name, entry: { transport, ...settings }, stored }): Promise<void> {
    const body = { name, transportType: transport, ...settings };

    await (stored
      ? client.put("/api/mcp-tool-servers/{id}", { ...ifUnchanged(stored.record), body })
      : client.post("/api/mcp-tool-servers", { body }));
  },

  remove: (client, id) => client.delete("/api/mcp-tool-servers/{id}", { path: { id } }),
};
