import { expect, test } from "vitest";
import { dataContent, gate, textContent, useTurns } from "./fixtures.ts";

const { provider, connect, newAgent } = useTurns();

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
  const { open, opened } = gate();
  provider.script(({ messages }) => (messages[0].files.length > 0 ? opened : "Small."));
  const agent = await newAgent();
  const [first, small, ...others] = await Promise.all(Array.from({ length: 5 }, () => connect()));

  const turns = [first.run(agent, large)];
  await expect.poll(() => provider.requests).toHaveLength(1);
  turns.push(...others.map((hub) => hub.run(agent, large)));

  await expect(Promise.race(turns)).rejects.toThrow("5030102");
  expect((await small.run(agent, "Hi")).text).toBe("Small.");
  expect(provider.requests).toHaveLength(2);

  open("Large.");
  const ends = await Promise.allSettled(turns);
  expect(ends.flatMap(({ value }) => value?.text ?? [])).toEqual(Array(3).fill("Large."));
});
