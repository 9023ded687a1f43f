import { z } from "zod";
import { Audit, Timestamp } from "../../platform/audit.ts";
import { KiB } from "../../platform/bytes.ts";
import { atMostBytes, optionalText } from "../../platform/fields.ts";
import { emptyId, Id } from "../../platform/ids.ts";
import { HeaderMap } from "../../platform/secret-maps.ts";
import { hasOnlyKnownPlaceholders, mcpTransportTypes } from "./connection.ts";

export const McpServer = z
  .object({
    id: Id,
    name: z.string(),
    description: z.string().nullable(),
    transportType: z.enum(mcpTransportTypes),
    url: z.string().describe("Empty for `stdio`."),
    headers: z.record(z.string(), z.string()).describe("Every value is a mask."),
    enabled: z.boolean(),
    toolsTime: Timestamp.nullable().describe("When its tools were last listed."),
    agentMcpToolServers: z.array(z.object({ agentId: Id, mcpToolServerId: Id })),
    command: z.null(),
    arguments: z.array(z.string()),
    workingDirectory: z.null(),
    environmentVariables: z.record(z.string(), z.string()),
    ...Audit.shape,
  })
  .meta({ id: "McpServer" });

export type McpServer = z.output<typeof McpServer>;

const Headers = HeaderMap.check(atMostBytes(32 * KiB)).refine(
  (headers) => Object.values(headers).every(hasOnlyKnownPlaceholders),
  "the only placeholders are {{userId}}, {{externalId}} and {{turnId}}",
);

const settings = {
  name: z.string().trim().min(1, "is required").max(200),
  description: optionalText(2000),
  transportType: z
    .enum(mcpTransportTypes)
    .describe(
      "`http` is Streamable HTTP, and `sse` the older transport. `stdio` is the server of the " +
        "same `name` on one of your runners.",
    ),
  url: optionalText(2048),
  headers: Headers.nullish().describe(
    "Kept secret. A mask keeps the value stored for the same `url`. A value may hold " +
      "`{{userId}}`, `{{externalId}}` and `{{turnId}}`.",
  ),
  command: optionalText(2048).describe("Refused for `stdio`: only a runner's owner gives one."),
  enabled: z.boolean().default(true),
};

const example = {
  name: "Orders",
  transportType: "http",
  url: "https://orders.example.com/mcp",
  headers: { Authorization: "Bearer your-token", "X-User": "{{externalId}}" },
};

export const McpServerSettings = z.object(settings).meta({ id: "McpServerSettings", example });

export type McpServerSettings = z.output<typeof McpServerSettings>;

export const NewMcpServer = z
  .object({
    ...settings,
    agentIds: z
      .array(Id)
      .max(1000)
      .nullish()
      .transform((ids) => (ids ?? []).filter((id) => id !== emptyId))
      .describe("Agents of yours that get the server at once."),
  })
  .meta({ id: "NewMcpServer", example });

export type NewMcpServer = z.output<typeof NewMcpServer>;

export const McpConnectResult = z
  .object({
    status: z.enum(["success", "failed"]),
    tools: z.array(
      z.object({
        name: z.string(),
        description: z.string(),
        inputSchema: z.record(z.string(), z.unknown()),
        isReadOnly: z.boolean(),
        isIdempotent: z.boolean(),
      }),
    ),
    error: z.string().nullable().describe("Why it failed."),
  })
  .meta({ id: "McpConnectResult" });
