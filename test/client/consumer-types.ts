// Only compiled, beside the examples of the manual.
import type { Client } from "agw-edge/client";

/** What the examples take as given. */
declare global {
  const client: Client;
  const file: File;
  const cursor: number;
  const providerId: string;
  const agentId: string;
  const projectId: string;
  const conversationId: string;
  const turnId: string;
  const process: { env: Record<string, string | undefined> };
  const env: { AGW_API_KEY: string; GATEWAY: { fetch(request: Request): Promise<Response> } };
}

// @ts-expect-error: no such path
await client.get("/api/agent");
// @ts-expect-error: the path has no such method
await client.put("/api/agents/paged");
// @ts-expect-error: the id is missing
await client.get("/api/agents/{id}");
// @ts-expect-error: a name is text
await client.post("/api/projects", { body: { name: 7 } });
// @ts-expect-error: the list leaves the schema out
(await client.get("/api/agents"))[0].responseSchema;

for await (const event of client.run({ agentId, input: "Hi" })) {
  // @ts-expect-error: not every event has text
  event.text;
}
