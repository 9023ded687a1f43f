import { expect, test } from "vitest";
import { messageOf } from "../a2a/clients.ts";
import { post } from "../auth/ways-in.ts";
import { dataContent, heldTool, textContent, useTurns } from "./fixtures.ts";

const { server, provider, connect, newAgent } = useTurns();

const pdf = dataContent("report.pdf", "%PDF-1.7 and the rest", "application/pdf");
const png = dataContent("photo.jpg", Buffer.from("\x89PNG\r\n\x1a\n rest", "latin1"), "image/jpeg");

test.each(["OpenAIChatCompletions", "OpenAIResponses", "Anthropic"])(
  "%s gets a PDF as a file, an image as what it really is, and a text file as text",
  async (providerType) => {
    const notes = dataContent("notes.csv", "\ufeffname\r\nZoë");

    await (await connect()).run(await newAgent({ providerType }), [pdf, png, notes]);

    expect(provider.requests[0].messages).toMatchObject([
      {
        text: '<file name="notes.csv">\nname\r\nZoë\n</file>',
        files: [{ mediaType: "application/pdf" }, { mediaType: "image/png" }],
      },
    ]);
  },
);

test.each([
  ["an archive", dataContent("a.zip", "PK\x03\x04\0\0"), "a.zip is not a JPEG"],
  ["a broken image", dataContent("a.png", "not an image", "image/png"), "a.png is not a JPEG"],
  ["an empty file", dataContent("a.txt", ""), "a.txt is empty"],
  [
    "an address",
    { type: "DataContent", uri: "https://example.com/a.png" },
    "not a base64 data URI",
  ],
])("%s is refused by name before the turn starts", async (_, content, message) => {
  const hub = await connect();

  await expect(hub.start(await newAgent(), [content])).rejects.toThrow(message);
  expect(hub.messages).toEqual([]);
});

test("20 attachments are taken, and 21 refused", async () => {
  const [hub, agent] = [await connect(), await newAgent()];

  expect((await hub.run(agent, Array(20).fill(png))).status).toBe("completed");
  await expect(hub.start(agent, Array(21).fill(png))).rejects.toThrow("at most 20 attachments");
});

test("a model without vision fails the turn clearly, and later turns work", async () => {
  const [hub, agent] = [await connect(), await newAgent()];
  provider.script(({ messages }) =>
    messages.some(({ files }) => files.length > 0)
      ? { status: 400, message: "image_url is only supported by certain models" }
      : "Text is fine.",
  );

  expect(await hub.run(agent, [png, textContent("What is this?")])).toMatchObject({
    status: "failed",
    error: expect.stringMatching(/does not take an attachment.*only supported by certain models/),
  });
  expect((await hub.run(agent, "Then just talk")).text).toBe("Text is fine.");
  expect((await hub.run(agent, "Once more")).text).toBe("Text is fine.");
});

test("Ollama, which takes no PDF, says so, and later turns work", async () => {
  const [hub, agent] = [await connect(), await newAgent({ providerType: "OllamaNative" })];

  expect((await hub.run(agent, [pdf])).error).toContain("PDF");
  expect((await hub.run(agent, "Hi")).status).toBe("completed");
});

test("large messages take turns while small ones pass, and a hub keeps only a few waiting", async () => {
  const large = [dataContent("scan.pdf", `%PDF-${"x".repeat(9.1 * 2 ** 20)}`)];
  const { tool: answer, release } = heldTool();
  provider.script(({ messages }) => (messages[0].files.length > 0 ? answer.run() : "Small."));
  const agent = await newAgent();
  const [first, small, ...others] = await Promise.all(Array.from({ length: 5 }, () => connect()));

  const turns = [first.run(agent, large)];
  await expect.poll(() => provider.requests).toHaveLength(1);
  turns.push(...others.map((hub) => hub.run(agent, large)));

  await expect(Promise.race(turns)).rejects.toThrow("5030102");
  expect((await small.run(agent, "Hi")).text).toBe("Small.");
  expect(provider.requests).toHaveLength(2);

  release("Large.");
  const ends = await Promise.allSettled(turns);
  expect(ends.flatMap(({ value }) => value?.text ?? [])).toEqual(Array(3).fill("Large."));
});

const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const chat = (model, count) => ({
  model,
  messages: Array(count).fill({ role: "user", content: "Hi" }),
});

test.for([
  ["/api/projects", 1, () => ({ name: "Hi" })],
  ["/v1/chat/completions", 16, (name) => chat(name, 1)],
  ["/mcp", 16, (name) => rpc("tools/call", { name, arguments: { prompt: "Hi" } })],
  ["/a2a/NAME", 16, () => rpc("SendMessage", { message: messageOf("Hi") })],
])("%s takes a body of %i MiB, and not a byte more", async ([path, mebibytes, bodyFor]) => {
  const { name } = await newAgent();
  const headers = {
    accept: "application/json, text/event-stream",
    "content-type": "application/json",
    // workerd resets a connection whose body it has not read to the end.
    connection: "close",
  };

  // A stream has no declared length, so the gateway has to count.
  async function send(bytes) {
    const response = await fetch(server.gateway.url + path.replace("NAME", name), {
      method: "POST",
      headers: { ...headers, authorization: `Bearer ${server.api.key}` },
      body: new Blob([JSON.stringify(bodyFor(name)).padEnd(bytes)]).stream(),
      duplex: "half",
    });

    return response.text();
  }

  expect(await send(mebibytes * 2 ** 20)).toMatch(/"name":"Hi"|You said: Hi/);
  expect(await send(mebibytes * 2 ** 20 + 1)).toContain(`larger than ${mebibytes} MiB`);
});

test.for([
  [
    "messages of a chat completion",
    10_000,
    (name, count) => ["/v1/chat/completions", chat(name, count)],
  ],
  [
    "parts of an A2A message",
    100,
    (name, count) => [
      `/a2a/${name}`,
      rpc("SendMessage", { message: messageOf(Array(count).fill({ text: "Hi" })) }),
    ],
  ],
  [
    "characters of an A2A id",
    200,
    (name, length) => [
      `/a2a/${name}`,
      rpc("SendMessage", { message: messageOf("Hi", { contextId: "x".repeat(length) }) }),
    ],
  ],
])("%s: %i are taken, and no more", async ([, limit, requestFor]) => {
  const { name } = await newAgent();
  const send = async (size) =>
    (await post(server.gateway, server.api, ...requestFor(name, size))).text();

  expect(await send(limit)).toContain("You said: Hi");
  expect(await send(limit + 1)).toContain(`<=${limit}`);
});
