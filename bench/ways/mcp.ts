import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Way } from "../rows/cpu.ts";
import { ownConnection } from "../sides/http.ts";

/** MCP reports progress while the agent writes, and gives the text at the end. */
export const open: Way = async ({ workerd, key, agent }) => {
  const client = new Client(
    { name: "bench", version: "1" },
    { versionNegotiation: { mode: "auto" } },
  );
  const requestInit = { headers: { ...ownConnection, authorization: `Bearer ${key}` } };

  await client.connect(
    new StreamableHTTPClientTransport(new URL("/mcp", workerd.url), { requestInit }),
  );

  return {
    async send(prompt, onText): Promise<void> {
      const call = { name: agent.name, arguments: { prompt } };
      const [first] = (await client.callTool(call, { onprogress(): void {} })).content;

      onText(first?.type === "text" ? first.text : "");
    },
    close: () => void client.close(),
  };
};
