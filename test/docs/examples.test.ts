import { fetch, Response } from "miniflare";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { adminPassword, type Gateway, startGateway, withAssets } from "../support/gateway.ts";
import { addAgent } from "../support/hub.ts";
import { pages } from "./pages.ts";
import { blocksOf, followPage, isExample } from "./reader.ts";

const provider = useFakeProvider();

const travelCard = {
  name: "Travel desk",
  supportedInterfaces: [
    { url: "https://travel.example.com/rpc", protocolBinding: "JSONRPC", protocolVersion: "1.0" },
  ],
};

/** The examples name real hosts. Every request of the gateway ends here, so it reaches none. */
function outboundService(request) {
  if (new URL(request.url).origin === provider.url) return fetch(request);

  return request.url === "https://travel.example.com/.well-known/agent-card.json"
    ? Response.json(travelCard)
    : new Response("The examples reach no other host.", { status: 403 });
}

let gateway: Gateway;
let reader: Parameters<typeof followPage>[1];

beforeAll(async () => {
  gateway = await startGateway({}, (worker) => withAssets({ ...worker, outboundService }));

  const api = await gateway.admin();
  const client = createClient({ url: gateway.url, key: api.key });
  const { id: agentId } = await addAgent(api, provider, { name: "starter" });
  const [{ id: providerId }] = await api.get("/api/providers");
  const { id: projectId } = await api.post("/api/projects", { name: "examples" });

  const turn = client.run({ agentId, projectId, input: "Hello" });
  await turn.result();
  await client.run({ agentId, input: "Hello" }).result();

  reader = {
    variables: { AGW_URL: gateway.url, AGW_API_KEY: api.key, AGW_ADMIN_PASSWORD: adminPassword },
    given: {
      client,
      agentId,
      providerId,
      projectId,
      conversationId: turn.conversationId,
      turnId: turn.id,
      cursor: 1,
      file: new File(["Some notes"], "notes.txt"),
      user: { id: 42 },
    },
  };
});

afterAll(() => gateway?.stop());

const pagesWithExamples = pages.filter((page) => blocksOf(page).some(isExample));

test.each(pagesWithExamples)("the examples of %s run", async (page) => {
  await expect(followPage(page, reader)).resolves.toBeUndefined();
});
