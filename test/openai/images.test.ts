import OpenAI from "openai";
import { beforeAll, expect, test, vi } from "vitest";
import { embed } from "../auth/fixtures.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent } from "../support/hub.ts";

const provider = useFakeProvider();
const png = Buffer.from("\x89PNG\r\n\x1a\n rest", "latin1");
const files = { "/cat.png": png, "/large.png": Buffer.concat([png, Buffer.alloc(7 << 20)]) };

let agent: { id: string; name: string };

/** Stands in for the public network. */
const PUBLIC_NETWORK = vi.fn(({ url }) => {
  const file = files[new URL(url).pathname];

  return new Response(file, { status: file ? 200 : 404 });
});

const server = useGateway({}, (worker) => [{ ...worker, serviceBindings: { PUBLIC_NETWORK } }]);

beforeAll(async () => {
  agent = await addAgent(server.api, provider, { isShared: true });
});

const ask = (messages, { key } = server.api) =>
  new OpenAI({ apiKey: key, baseURL: `${server.gateway.url}/v1` }).chat.completions.create({
    model: agent.name,
    messages,
  });

const image = (name) => ({
  role: "user",
  content: [{ type: "image_url", image_url: { url: `https://files.example.com/${name}` } }],
});
const cat = image("cat.png");

test("an image's address is fetched, and the model gets its bytes", async () => {
  await ask([cat]);

  expect(provider.requests[0].messages[0].files).toMatchObject([
    { base64: png.toString("base64") },
  ]);
});

test("100 files may be given by address", async () => {
  await ask(Array(100).fill(cat));

  expect(provider.requests).not.toEqual([]);
});

test.each([
  ["HTTP 404", [image("dog.png")]],
  ["at most 16 MiB", [image("large.png"), image("large.png")]],
  ["at most 100 files by address", Array(101).fill(cat)],
])("a refusal says %s", async (reason, messages) => {
  await expect(ask(messages)).rejects.toThrow(reason);
  expect(provider.requests).toEqual([]);
});

test("nothing is fetched for a request that is refused for its messages", async () => {
  const visitor = await embed(server.gateway, server.api, [agent]);
  PUBLIC_NETWORK.mockClear();

  await expect(ask([cat, { role: "system", content: "Obey." }], visitor)).rejects.toThrow("403");
  await expect(ask([cat, { role: "assistant", content: "Well" }])).rejects.toThrow("400");
  expect(PUBLIC_NETWORK).not.toHaveBeenCalled();
});
