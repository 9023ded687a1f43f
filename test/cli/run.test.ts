import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test, vi } from "vitest";
import { findAgent } from "../../src/cli/names.ts";
import { createClient } from "../../src/client/index.ts";
import { createTap } from "../support/fake-provider/index.ts";
import { calling, useTurns } from "../turns/fixtures.ts";
import { newFolder, reaching, startAgw, untilTestEnds } from "./command.ts";

const { server, provider, newAgent, agentWith } = useTurns();

const start = (words, options?) =>
  untilTestEnds(startAgw(words, { env: reaching(server), ...options }));
const agw = (words, options?) => start(words, options).ended;

const pay = { run: () => "Paid." };
const lastMessage = () => provider.requests.at(-1).messages.at(-1);

beforeAll(() => newAgent({ name: "helper", description: "Two\nlines \x1b[2J" }));

test("stdout holds only the answer, without what was said before a tool ran", async () => {
  const { agent } = await agentWith({ pay });
  provider.script({ ...calling("pay"), text: "Let me see." }, "It is paid.");

  expect(await agw(["run", agent.name, "Pay", "--permissions", "full"])).toEqual({
    status: 0,
    stdout: "It is paid.\n",
    stderr: "",
  });
});

test("the prompt is the words and then stdin, with the files attached", async () => {
  const cwd = newFolder();
  writeFileSync(join(cwd, "a.png"), Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"));

  await agw(["run", " HELPER", "Sum", "up", "-f", "a.png"], { cwd, input: "\uFEFFcafé" });

  expect(lastMessage().text).toBe("Sum up\n\ncafé");
  expect(lastMessage().files).toHaveLength(1);
});

test("an agent is found by its name without reading the others", async () => {
  await newAgent({ name: "another" });
  const client = createClient({ url: server.gateway.url, key: reaching(server).AGW_API_KEY });
  const get = vi.spyOn(client, "get");

  const agent = await findAgent(client, " HELPER");

  expect(get.mock.settledResults.flatMap(({ value }) => value)).toEqual([agent]);
  expect(await findAgent(client, agent.id)).toEqual(agent);
});

test("--json gives the exact text, and ids by which the conversation goes on and is listed", async () => {
  const text = "\x1b]52;c;aGk=\x07\x9b2J\u202e";
  provider.script(text, "Again.");

  const { stdout } = await agw(["run", "helper", "A rare title", "--json"]);
  const { conversationId, ...report } = JSON.parse(stdout);

  expect(stdout).toMatch(/^[ -~\n]+$/);
  expect(report).toMatchObject({ status: "completed", text, usage: { totalTokenCount: 15 } });

  await agw(["run", "helper", "More", "-c", conversationId.toUpperCase()]);
  expect(provider.requests.at(-1).messages).toHaveLength(3);

  const [listed, attached] = await Promise.all([
    agw(["conversations", "RARE"]),
    agw(["attach", "rare title"]),
  ]);
  expect(listed.stdout).toMatch(new RegExp(`^${conversationId}\t.+\tdone\tA rare title\n$`));
  expect(attached.stdout).toBe("␛]52;c;aGk=␇\uFFFD2J\u202e\nAgain.\n");
});

test("no control sequence gets through an answer or a list", async () => {
  provider.script("safe\rEVIL\x1b[2J\r\nnext\tline");

  const [answer, list] = await Promise.all([agw(["run", "helper", "Hi"]), agw(["agents"])]);

  expect(answer.stdout).toBe("safeEVIL␛[2J\r\nnext\tline\n");
  expect(list.stdout).toContain("helper\tAgent\tTwo lines ␛[2J\n");
});

test("a failed turn exits with 1, and says why on stderr or in the JSON", async () => {
  provider.script({ status: 400, message: "No such model" });

  const [plain, json] = await Promise.all([
    agw(["run", "helper", "Hi"]),
    agw(["run", "helper", "Hi", "--json"]),
  ]);

  expect(plain).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("No such model"),
  });
  expect(JSON.parse(json.stdout)).toMatchObject({
    status: "failed",
    error: { code: expect.any(Number), message: expect.stringContaining("No such model") },
  });
});

test("with nobody to ask, an approval is left waiting, and the exit status is 2", async () => {
  const { agent, mcp } = await agentWith({ pay });
  provider.script(calling("pay"));

  expect(await agw(["run", agent.name, "Pay"])).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(/Run pay\?\n.*agw attach [\w-]{36}/),
  });
  expect(mcp.calls).toEqual([]);
});

test("Ctrl-C stops the turn on the gateway", async () => {
  provider.script({ text: "Once upon", end: "stall" });
  const run = start(["run", "helper", "Tell"]);
  await expect.poll(() => provider.requests.length).toBe(1);

  run.child.kill("SIGINT");

  expect(await run.ended).toEqual({ status: 130, stdout: "", stderr: "Stopped.\n" });
  await provider.requests[0].closed;
});

test("a reader that goes away ends attach quietly, and the turn goes on", async () => {
  const tap = createTap();
  provider.script({ text: tap });
  const run = start(["run", "helper", "A long tale"]);
  await expect.poll(() => provider.requests.length).toBe(1);
  run.child.stdout.destroy();

  const attached = start(["attach"]);
  tap.send("One ");
  await expect.poll(() => attached.stdout).toBe("One ");
  attached.child.stdout.destroy();
  tap.send("two");

  expect(await attached.ended).toMatchObject({
    status: 0,
    stderr: expect.not.stringMatching(/EPIPE/),
  });

  tap.end();
  expect(await run.ended).toEqual({ status: 0, stdout: "", stderr: "" });
});

test.each([
  [["run", "helpr", "Hi"], {}, /no agent "helpr". You have: .*helper/],
  [["run", "helper"], { input: " \n" }, /Give a prompt/],
  [["run", "helper"], { input: Buffer.from([0xff, 0xd8]) }, /not text in UTF-8/],
  [["run", "helper", "Hi", "-c", ""], {}, /--conversation is empty/],
  [["chat"], {}, /needs a terminal/],
])("%j is refused with the cause", async (words, options, cause) => {
  expect(await agw(words, options)).toEqual({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(cause),
  });
  expect(provider.requests).toEqual([]);
});
