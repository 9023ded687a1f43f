import { index, integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { ownedColumns } from "../platform/audit.ts";
import type { SealedMap } from "../platform/secret-maps.ts";
import type { McpTool } from "./mcp/client.ts";
import { mcpTransportTypes } from "./mcp/connection.ts";

export const mcpServers = sqliteTable(
  "mcp_servers",
  {
    ...ownedColumns,
    name: text("name").notNull(),
    description: text("description"),
    transportType: text("transport_type", { enum: mcpTransportTypes }).notNull(),
    /** Empty for a stdio server, which a runner knows by its name. */
    url: text("url").notNull(),
    headers: text("headers", { mode: "json" }).$type<SealedMap>().notNull(),
    enabled: integer("enabled", { mode: "boolean" }).notNull(),
    /** When `tools` was listed. Both are null until then, and after the address or headers change. */
    toolsTime: text("tools_time"),
    tools: text("tools", { mode: "json" }).$type<McpTool[]>(),
  },
  (table) => [index("mcp_servers_by_owner").on(table.ownerId)],
);

export type McpServerRow = typeof mcpServers.$inferSelect;
