import { eq, sql } from "drizzle-orm";
import { z } from "zod";
import { AgwException, type ErrorName } from "../../platform/errors.ts";
import { Id } from "../../platform/ids.ts";
import { deleteOwned, found, IdParams, owned } from "../../platform/ownership.ts";
import { pagedList } from "../../platform/paged-list.ts";
import { contains, PageQuery, pageOf } from "../../platform/paging.ts";
import { IfUnchanged } from "../../platform/preconditions.ts";
import { route } from "../../platform/route.ts";
import { createRunners } from "../../runners/jobs.ts";
import { mcpServers } from "../tables.ts";
import { McpConnectResult, McpServer, McpServerSettings, NewMcpServer } from "./contracts.ts";
import { createMcpServer, updateMcpServer } from "./saving.ts";
import { findStdioServer } from "./stdio.ts";
import { refreshMcpTools } from "./tool-cache.ts";
import { selectMcpServers, toMcpServer } from "./views.ts";

const unreachable: ErrorName[] = ["McpRequestFailed", "RunnerUnavailable"];

const readMcpServerPage = pagedList({
  table: mcpServers,
  scope: eq(mcpServers.ownerId, sql.placeholder("ownerId")),
  select: selectMcpServers,
  toItem: toMcpServer,
});

const listMcpServers = route(
  {
    operationId: "listMcpServers",
    method: "get",
    path: "/api/mcp-tool-servers",
    summary: "List your MCP servers, the last changed first",
    access: "manage",
    data: z.array(McpServer),
  },
  async ({ database, caller }) =>
    (await selectMcpServers(database, eq(mcpServers.ownerId, caller.userId))).map(toMcpServer),
);

const pageMcpServers = route(
  {
    operationId: "pageMcpServers",
    method: "get",
    path: "/api/mcp-tool-servers/paged",
    summary: "Get a page of your MCP servers",
    access: "manage",
    query: PageQuery,
    data: pageOf(McpServer),
    errors: ["InvalidPageSize"],
  },
  ({ database, caller, query }) => {
    const filter = query.search ? contains(mcpServers.name, query.search) : undefined;

    return readMcpServerPage(database, query, { ownerId: caller.userId }, filter);
  },
);

const getMcpServer = route(
  {
    operationId: "getMcpServer",
    method: "get",
    path: "/api/mcp-tool-servers/{id}",
    summary: "Get an MCP server",
    access: "manage",
    params: IdParams,
    data: McpServer,
    errors: ["ResourceNotFound"],
  },
  async ({ database, caller, params }) => {
    const rows = await selectMcpServers(database, owned(mcpServers, caller.userId, params.id));

    return toMcpServer(found(rows, "MCP server"));
  },
);

const postMcpServer = route(
  {
    operationId: "createMcpServer",
    method: "post",
    path: "/api/mcp-tool-servers",
    summary: "Add an MCP server",
    access: "manage",
    body: NewMcpServer,
    data: McpServer,
    errors: ["McpHttpUrlRequired", "InvalidUrl"],
  },
  (input) => createMcpServer(input, input.caller.userId, input.body),
);

const putMcpServer = route(
  {
    operationId: "updateMcpServer",
    method: "put",
    path: "/api/mcp-tool-servers/{id}",
    summary: "Replace an MCP server's settings",
    description:
      "Headers that are left out are deleted. With a new `url`, every one must be given again. " +
      "Its agents and projects stay.",
    access: "manage",
    params: IdParams,
    query: IfUnchanged,
    body: McpServerSettings,
    data: McpServer,
    errors: ["ResourceNotFound", "RecordChanged", "McpHttpUrlRequired", "InvalidUrl"],
  },
  (input) =>
    updateMcpServer(input, input.caller.userId, { ...input.params, ...input.query }, input.body),
);

const deleteMcpServer = route(
  {
    operationId: "deleteMcpServer",
    method: "delete",
    path: "/api/mcp-tool-servers/{id}",
    summary: "Delete an MCP server, and take it from its agents and projects",
    access: "manage",
    params: IdParams,
    errors: ["ResourceNotFound"],
  },
  ({ database, caller, params }) =>
    deleteOwned(database, mcpServers, caller.userId, params.id, "MCP server"),
);

const connectMcpServer = route(
  {
    operationId: "connectMcpServer",
    method: "post",
    path: "/api/mcp-tool-servers/connect",
    summary: "List an MCP server's tools anew",
    description:
      "Turns use the new list from then on. A server that fails gives `failed`, and 200.",
    access: "manage",
    body: z
      .object({ mcpToolServerId: Id })
      .meta({ example: { mcpToolServerId: "0199b2c4-7d3e-7a10-9c55-3f6a1e8d2b47" } }),
    data: McpConnectResult,
    errors: ["ResourceNotFound", "SecretUnreadable"],
  },
  async (input) => {
    const { database, caller, body } = input;
    const which = owned(mcpServers, caller.userId, body.mcpToolServerId);
    const server = found(await database.select().from(mcpServers).where(which), "MCP server");

    try {
      const tools =
        server.transportType === "stdio"
          ? (await findStdioServer(createRunners(input, caller.userId), server.name)).tools
          : await refreshMcpTools(input, server);

      return { status: "success" as const, tools, error: null };
    } catch (error) {
      if (!(error instanceof AgwException && unreachable.includes(error.kind))) throw error;

      return { status: "failed" as const, tools: [], error: error.message };
    }
  },
);

export const mcpServerRoutes = [
  listMcpServers,
  pageMcpServers,
  getMcpServer,
  postMcpServer,
  putMcpServer,
  deleteMcpServer,
  connectMcpServer,
];
