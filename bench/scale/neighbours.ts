// What a gateway calls besides a model: an identity provider, a remote agent and MCP servers.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { times } from "../harness/statistics.ts";

export interface Neighbours {
  url: string;
  /** A value for `AGW_LOGIN_PROVIDERS`, with one provider: `company`. */
  loginProviders: string;
  /** The address of an MCP server with this many tools, whose results have this length. */
  mcpUrl(tools: number, resultLength: number): string;
  /** How many calls have reached a tool. */
  toolCalls: number;
}

/** They serve until the process ends. */
export async function startNeighbours(): Promise<Neighbours> {
  const server = createServer().unref();
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");

  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const company = {
    type: "OAuth2",
    issuer: url,
    authorizationEndpoint: `${url}/authorize`,
    tokenEndpoint: `${url}/token`,
    userInfoEndpoint: `${url}/user`,
    clientId: "bench",
    clientSecret: "bench",
    allow: ["*"],
  };

  const answers: Record<string, object> = {
    "/token": { access_token: "bench" },
    "/user": { sub: "bench", name: "Bench" },
    "/card.json": { name: "remote", url },
    "/v1/models": { data: times(100, (index) => ({ id: `model-${index}` })) },
  };

  const neighbours: Neighbours = {
    url,
    loginProviders: JSON.stringify({ company }),
    mcpUrl: (tools, resultLength) => `${url}/mcp/${tools}/${resultLength}`,
    toolCalls: 0,
  };

  server.on("request", (request, response) => {
    const answer = answers[new URL(String(request.url), url).pathname];

    if (answer) response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
    else void serveMcp(neighbours, request, response);
  });

  return neighbours;
}

async function serveMcp(
  neighbours: Neighbours,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const [tools = 0, resultLength = 0] = String(request.url).split("/").slice(2).map(Number);
  const server = new Server({ name: "bench", version: "1" }, { capabilities: { tools: {} } });
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });

  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: times(tools, toolOf) }));
  server.setRequestHandler(CallToolRequestSchema, () => {
    const text = "".padEnd(resultLength, `A line of result ${++neighbours.toolCalls}.\n`);

    return { content: [{ type: "text", text }] };
  });

  await server.connect(transport);
  await transport.handleRequest(request, response);
}

/** About 1 KB, as the tools of real servers are. */
function toolOf(index: number): object {
  const field = { type: "string", description: "Narrows the search down. ".repeat(4) };
  const properties = Object.fromEntries(times(5, (at) => [`field_${at}`, field]));

  return {
    name: `look_up_${index}`,
    description: "Looks a record up. ".repeat(15),
    inputSchema: { type: "object", properties },
  };
}
