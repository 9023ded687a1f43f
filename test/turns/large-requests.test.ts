// What the HTTP ways in take at most, and what they keep of it while a turn runs.

import { on, once } from "node:events";
import { beforeAll, expect, test } from "vitest";
import { WebSocket } from "ws";
import { messageOf } from "../a2a/clients.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent } from "../support/hub.ts";
import { gate } from "./fixtures.ts";

const MiB = 2 ** 20;
const provider = useFakeProvider();

/** The objects get an isolate of their own, so that the front's heap holds only its requests. */
function withObjectsApart(worker) {
  const objects = Object.entries(worker.durableObjects).map(([binding, object]) => [
    binding,
    { ...object, scriptName: "objects" },
  ]);
  const durableObjects = Object.fromEntries(objects);

  return [
    { ...worker, name: "front", durableObjects, unsafeInspectorProxy: true },
    { ...worker, name: "objects" },
  ];
}

const server = useGateway({}, withObjectsApart, { inspectorPort: 0 });

beforeAll(() =>
  addAgent(server.api, provider, {
    name: "reader",
    limits: { maxContextWindowTokens: 2_000_000, maxOutputTokens: 1000 },
  }),
);

/** A stream has no declared length, so the gateway has to count. */
async function send(path, value, bytes = 0) {
  const response = await fetch(server.gateway.url + path, {
    method: "POST",
    headers: {
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
      authorization: `Bearer ${server.api.key}`,
      // workerd resets a connection whose body it has not read to the end.
      connection: "close",
    },
    body: new Blob([JSON.stringify(value).padEnd(bytes)]).stream(),
    duplex: "half",
  });

  return response.text();
}

const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });

const a2a = (content, fields?, method = "SendMessage") => [
  "/a2a/reader",
  rpc(method, { message: messageOf(content, fields) }),
];
const mcp = (prompt) => ["/mcp", rpc("tools/call", { name: "reader", arguments: { prompt } })];
const chat = (content, count = 1) => [
  "/v1/chat/completions",
  { model: "reader", messages: Array(count).fill({ role: "user", content }) },
];

test.for([
  [1, "/api/projects", { name: "Hi" }],
  [16, ...chat("Hi")],
  [16, ...mcp("Hi")],
  [16, ...a2a("Hi")],
])("a body of %i MiB is taken by %s, and not a byte more", async ([limit, path, value]) => {
  expect(await send(path, value, limit * MiB)).toMatch(/"name":"Hi"|You said: Hi/);
  expect(await send(path, value, limit * MiB + 1)).toContain(`larger than ${limit} MiB`);
});

test.for([
  ["messages of a chat completion", 10_000, (count) => chat("Hi", count)],
  ["parts of an A2A message", 100, (count) => a2a(Array(count).fill({ text: "Hi" }))],
  ["characters of an A2A id", 200, (length) => a2a("Hi", { contextId: "x".repeat(length) })],
])("%s: %i are taken, and no more", async ([, limit, requestOf]) => {
  expect(await send(...requestOf(limit))).toContain("You said: Hi");
  expect(await send(...requestOf(limit + 1))).toContain(`<=${limit}`);
});

/** How the values of over 3 MiB begin that are in the front's heap, apart from its own code. */
async function largeValues() {
  const socket = new WebSocket(new URL("/front", await server.gateway.inspectorUrl()));
  await once(socket, "open");
  socket.send(JSON.stringify({ id: 1, method: "HeapProfiler.takeHeapSnapshot" }));

  let json = "";
  for await (const [data] of on(socket, "message")) {
    const { id, params } = JSON.parse(data);
    if (id) break;
    json += params.chunk ?? "";
  }
  socket.close();
  await once(socket, "close");

  const { snapshot, nodes, strings } = JSON.parse(json);
  const fields = snapshot.meta.node_fields;
  const [nameAt, sizeAt] = [fields.indexOf("name"), fields.indexOf("self_size")];
  const names = [];

  for (let node = 0; node < nodes.length; node += fields.length) {
    if (nodes[node + sizeAt] > 3 * MiB) names.push(strings[nodes[node + nameAt]].slice(0, 40));
  }

  return names.filter((name) => !/^(var|import) /.test(name));
}

test("a call that waits for its turn has let go of its message", async () => {
  const text = "word ".repeat(MiB);
  const bytes = btoa(`%PDF-${"x".repeat(3.9 * MiB)}`);
  const oldMessage = { messageId: "1", role: "user", parts: [{ kind: "file", file: { bytes } }] };
  const requests = [
    chat(text),
    mcp(text),
    a2a(text),
    a2a([{ raw: bytes }], {}, "SendStreamingMessage"),
    ["/a2a/reader", rpc("message/send", { message: oldMessage })],
  ];

  const { open, opened } = gate();
  provider.script(() => ({
    text: (async function* () {
      yield "Read";
      yield await opened;
    })(),
  }));

  const answers = requests.map((request) => send(...request));
  await expect.poll(() => provider.requests.length).toBe(requests.length);
  await expect.poll(largeValues).toEqual([]);

  open(" it.");
  for (const answer of answers) expect(await answer).toContain(" it.");
});
