import { z } from "zod";
import { found } from "../platform/ownership.ts";
import { route } from "../platform/route.ts";
import type { Services } from "../platform/services.ts";
import { type BuiltInTool, builtInTools } from "./catalogue.ts";
import { ToolInfo } from "./contracts.ts";
import { webFetchFor } from "./web/page.ts";

const agentsAndProjects = 1 | 2;

const listTools = route(
  {
    operationId: "listTools",
    method: "get",
    path: "/api/tools",
    summary: "List the built-in tools that work on this server",
    access: "run",
    data: z.array(ToolInfo),
  },
  async (services) => workingTools(services),
);

const listToolsByCategory = route(
  {
    operationId: "listToolsByCategory",
    method: "get",
    path: "/api/tools/by-category",
    summary: "List the built-in tools by category",
    access: "run",
    data: z.record(z.string(), z.array(ToolInfo)),
  },
  async (services) =>
    Object.fromEntries(Map.groupBy(workingTools(services), ({ category }) => category)),
);

const getTool = route(
  {
    operationId: "getTool",
    method: "get",
    path: "/api/tools/{name}",
    summary: "Get a built-in tool",
    access: "run",
    params: z.object({ name: z.string().trim().toLowerCase() }),
    data: ToolInfo,
    errors: ["ResourceNotFound"],
  },
  async (input) =>
    found(
      workingTools(input).filter(({ name }) => name === input.params.name),
      "tool",
    ),
);

function workingTools(services: Services): ToolInfo[] {
  return builtInTools
    .filter(({ name }) => name !== "web_fetch" || webFetchFor(services))
    .map(toToolInfo);
}

function toToolInfo({ members, ...about }: BuiltInTool): ToolInfo {
  const isBlock = about.kind === "toolBlock";
  const permission = about.requiresConfirmation ? "readOnly" : "none";

  return {
    ...about,
    memberToolNames: isBlock ? members.map(({ name }) => name) : [],
    scopes: agentsAndProjects,
    requiresWorkspace: false,
    requiredPermission: isBlock ? null : permission,
    extensionId: null,
    extensionToolId: null,
    inputSchema: null,
  };
}

export const catalogueRoutes = [listTools, listToolsByCategory, getTool];
