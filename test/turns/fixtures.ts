import { randomUUID } from "node:crypto";
import { afterEach, expect, onTestFinished } from "vitest";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { startMcpServer } from "../support/mcp-server.ts";

/** A gateway and a strict provider for one file. No test may send that provider a malformed request. */
export function useTurns() {
  const server = useGateway();
  const provider = useFakeProvider();

  afterEach(() => expect(provider.refusals).toEqual([]));

  const register = (url, fields = {}, api = server.api) =>
    api.post("/api/mcp-tool-servers", {
      name: `server-${randomUUID().slice(0, 8)}`,
      transportType: "http",
      url,
      ...fields,
    });

  /** An MCP server with these tools, running until the test ends, and known to the gateway as `id`. */
  async function addServer(tools, fields?, api?) {
    const mcp = await startMcpServer(tools);
    onTestFinished(mcp.stop);

    return Object.assign(mcp, { id: (await register(mcp.url, fields, api)).id });
  }

  const newAgent = (fields?) => addAgent(server.api, provider, fields);

  return {
    server,
    provider,
    register,
    addServer,
    newAgent,
    connect: (settings?) => openHub(server.gateway, server.api, settings),

    /** An agent with the tools of one new MCP server. */
    async agentWith(tools, fields = {}) {
      const mcp = await addServer(tools);

      return { mcp, agent: await newAgent({ mcpToolServerIds: [mcp.id], ...fields }) };
    },

    /** The results that the model was sent in its latest request. */
    resultsSent: () =>
      provider.requests
        .at(-1)
        .messages.filter(({ role }) => role === "tool")
        .map(({ text }) => text),

    toolsOffered: () => provider.requests.at(-1).tools.map(({ name }) => name),
  };
}

export const fullAccess = { permissionMode: "fullAccess" };

/** A reply that calls tools: `calling("a", ["b", {x: 1}])`. */
export function calling(...calls) {
  return {
    calls: calls
      .map((call) => [call].flat())
      .map(([name, values]) => ({ name, arguments: values })),
  };
}

export function builtIn(...names) {
  return names.map((name) => ({
    kind: ["todo", "mode"].includes(name) ? "toolBlock" : "tool",
    definition: { name, options: {} },
  }));
}

export function gate() {
  let open: (value?: unknown) => void;
  const opened = new Promise((resolve) => {
    open = resolve;
  });

  return { open, opened };
}

/** A tool that runs until the test lets it end. */
export function heldTool() {
  const { open, opened } = gate();

  return { tool: { run: () => opened }, release: (text = "done") => open(text) };
}

/** Waits until the connection has been sent that many requests of the turn. */
export async function requestsOf(hub, turnId, count = 1) {
  await hub.until(() => hub.turn(turnId).requests.length >= count);

  return hub.turn(turnId).requests;
}

export function approve(hub, { interactionId }, fields = {}) {
  const response = { kind: "tool-approval", interactionId, approved: true, ...fields };

  return hub.dispatch("HumanResponse", { response });
}

export function respond(hub, { interactionId }, fields) {
  return hub.dispatch("HumanResponse", {
    response: { kind: "user-input", interactionId, ...fields },
  });
}

export function dataContent(name, content, mediaType = "application/octet-stream") {
  const base64 = Buffer.from(content).toString("base64");

  return { type: "DataContent", name, uri: `data:${mediaType};base64,${base64}` };
}

export const textContent = (content) => ({ type: "TextContent", content });
