// The sizes and counts of docs/limits.md that need no gateway, each at the limit and one past it.

import { expect, test, vi } from "vitest";
import { NewAgent } from "../../src/agents/contracts.ts";
import { equipmentFields } from "../../src/agents/equipment.ts";
import { EndpointSettings } from "../../src/agents/remote/contracts.ts";
import { authRoutes } from "../../src/auth/routes.ts";
import { createProviderCalls } from "../../src/auth/sign-in/provider-calls.ts";
import { Updates } from "../../src/cli/runner/updates.ts";
import { pickFiles, toMessages } from "../../src/execution/engines/agent-loop/messages.ts";
import { recordGrant } from "../../src/execution/engines/approval.ts";
import { readMessages } from "../../src/execution/history.ts";
import { migrateFrom } from "../../src/execution/storage/sql.ts";
import { TurnLog } from "../../src/execution/storage/turn-log.ts";
import { describeTool } from "../../src/execution/tools/mcp.ts";
import { toParameters } from "../../src/execution/tools/mcp-schemas.ts";
import { todoTools } from "../../src/execution/tools/todos.ts";
import { splitFrame } from "../../src/hub/signalr.ts";
import { bind } from "../../src/platform/binding.ts";
import { maxJsonBodyBytes, readJson } from "../../src/platform/bodies.ts";
import { emptyId } from "../../src/platform/ids.ts";
import { parseJson } from "../../src/platform/json.ts";
import { checkingEveryHop } from "../../src/platform/outbound.ts";
import { PageQuery } from "../../src/platform/paging.ts";
import { ProviderInput } from "../../src/providers/contracts.ts";
import { createReader } from "../../src/providers/discovery/reader.ts";
import { Roster } from "../../src/runners/roster.ts";
import { unpackSkill } from "../../src/skills/archive.ts";
import { parseManifest } from "../../src/skills/manifest.ts";
import { cannedModel, chatStream } from "../models/calling.ts";
import { manifest, zip } from "../skills/archives.ts";
import { createSql } from "../support/sql.ts";

const [KiB, MiB] = [2 ** 10, 2 ** 20];

const text = (length) => "x".repeat(length);
const list = (length, item) => Array.from({ length }, (_, index) => item(index));

/** An object whose JSON has that many bytes. */
const objectOf = (bytes) => ({ a: text(bytes - 8) });

const agentField = (name, value) => bind(NewAgent.shape[name], value);
const bodyField = (operationId, name, value) =>
  bind(authRoutes.find((route) => route.operationId === operationId).body.shape[name], value);
const tokenField = (name, value) => bodyField("createEmbeddingToken", name, value);
const credentials = (count, headers) =>
  bind(EndpointSettings, {
    cardUrl: "a",
    credentials: list(count, () => ({ origin: "a", headers })),
  });

function redirects(count) {
  const send = async () =>
    new Response(null, count-- > 0 ? { status: 302, headers: { location: "/" } } : {});

  return checkingEveryHop((address) => new URL(address), send)("https://site.test/");
}

function askLoginProvider(bytes) {
  vi.stubGlobal("fetch", async () => new Response("{}".padEnd(bytes)));

  return createProviderCalls(false).getJson("https://login.test").finally(vi.unstubAllGlobals);
}

function addTodos(count) {
  const turn = { memory: () => ({ todos: [{ id: 1 }] }), remember() {} };

  return todoTools()[0].apply({ turn, values: { items: list(count - 1, () => ({ title: "a" })) } });
}

function discover(bytes) {
  const connection = { providerType: "Anthropic", endpoint: "https://models.test", headers: {} };
  const read = createReader(async () => new Response("{}".padEnd(bytes)), connection);

  return read("/models", ProviderInput.pick({}));
}

async function streamReply(...chunks) {
  const { error } = await cannedModel(
    {},
    ReadableStream.from(chunks.map((one) => (Buffer.isBuffer(one) ? one : Buffer.from(one)))),
  ).call();

  if (error) throw new Error(error);
}

function streamOf(bytes) {
  const [event, end] = [Buffer.from(`data:\n:${text(MiB - 9)}\n\n`), chatStream()];

  return streamReply(
    ...Array(127).fill(event),
    `:${text(bytes - 127 * MiB - end.length - 2)}\n`,
    end,
  );
}

test.for([
  ["levels of JSON", 64, "64", (depth) => parseJson("[".repeat(depth) + "]".repeat(depth), "It")],
  [
    "bytes of a JSON body",
    MiB,
    "1 MiB",
    (bytes) => readJson(new Response("{}".padEnd(bytes)), maxJsonBodyBytes),
  ],
  ["items of a page", 100, "100", (pageSize) => bind(PageQuery, { pageSize })],
  [
    "characters of a key's name",
    64,
    "64",
    (length) => bodyField("createApiKey", "name", text(length)),
  ],
  [
    "seconds of an embedding token",
    3600,
    "3600",
    (seconds) => tokenField("expiresInSeconds", seconds),
  ],
  [
    "agents of an embedding token",
    16,
    "16",
    (count) => tokenField("agentIds", Array(count).fill(emptyId)),
  ],
  ["characters of an external id", 128, "128", (length) => tokenField("externalId", text(length))],
  ["bytes of a login provider's answer", MiB, "1 MiB", askLoginProvider],
  ["records of a hub frame", 256, "256", (count) => splitFrame("{}\x1e".repeat(count))],
  ["redirects", 5, "5", redirects],
  ["to-do items", 100, "100", addTodos],
  ["characters of a display name", 200, "200", (length) => agentField("displayName", text(length))],
  [
    "bytes of `extra`",
    32 * KiB,
    "32 KiB",
    (bytes) => agentField("extra", JSON.stringify(objectOf(bytes))),
  ],
  [
    "skills or servers",
    1000,
    "1000",
    (count) => bind(equipmentFields.skillIds, Array(count).fill(emptyId)),
  ],
  [
    "bytes of a provider's headers",
    32 * KiB,
    "32 KiB",
    (bytes) => bind(ProviderInput.shape.headers, objectOf(bytes)),
  ],
  ["bytes of a list of models", 8 * MiB, "8 MiB", discover],
  ["origins with credentials", 8, "8", (count) => credentials(count, {})],
  ["bytes of an origin's headers", 16 * KiB, "16 KiB", (bytes) => credentials(1, objectOf(bytes))],
  [
    "bytes of front matter",
    16 * KiB,
    "16 KiB",
    (bytes) => parseManifest(Buffer.from(`---\na: ${text(bytes - 4)}\n---`)),
  ],
  [
    "characters of a skill's path",
    500,
    "500",
    (length) => unpackSkill(zip({ "SKILL.md": manifest, [text(length)]: "" }), ""),
  ],
  [
    "characters of a reply",
    4e6,
    "4000000",
    (length) => streamReply(chatStream({ reasoning: "a" }, { content: text(length - 1) })),
  ],
  [
    "bytes of an unfinished event",
    16 * MiB,
    "16 MiB",
    (bytes) => streamReply(`:${text(bytes - 1)}`, `\n${chatStream()}`),
  ],
  ["bytes of a reply's stream", 128 * MiB, "128 MiB", streamOf],
])("%s: %i are taken, and one more is refused by name", async ([, limit, named, take]) => {
  await take(limit);

  await expect((async () => take(limit + 1))()).rejects.toThrow(named);
});

test("the model gets the newest 50 files, and 16 MiB of them", () => {
  function picked(lengths) {
    const parts = lengths.map((length, name) => ({ type: "file", name, data: { length } }));

    return [...pickFiles({ passages: [{ role: "user", parts }] }, () => true)].map(
      ({ name }) => name,
    );
  }

  expect(picked(Array(50).fill(1))).toContain(0);
  expect(picked(Array(51).fill(1))).toEqual(list(50, (index) => 50 - index));
  expect(picked([1, 16 * MiB - 1])).toEqual([1, 0]);
  expect(picked([2, 16 * MiB - 1])).toEqual([1]);
});

test("the model gets 25,000 tokens of a result, and 1,024 characters of a description", () => {
  function sent(content) {
    const calls = [{ call: { name: "a", arguments: "" }, result: { content } }];
    const model = { maxContextWindowTokens: 1e6, maxOutputTokens: 1, replayKey: "" };

    return toMessages({}, model, { passages: [{ role: "assistant", calls }] }, new Set())[1]
      .content;
  }
  const described = (description) => describeTool({ description, inputSchema: {} }).description;

  expect(sent(text(100_000))).toHaveLength(100_000);
  expect(sent(text(100_001))).toContain("left out here");
  expect([1024, 1025].map((length) => described(text(length)).length)).toEqual([1024, 1024]);
});

test("a reference is inlined until 64,000 characters have been", () => {
  const properties = { first: { $ref: "#/$defs/one" }, second: { $ref: "#/$defs/one" } };
  const second = (length) =>
    toParameters({ properties, $defs: { one: objectOf(length) } }).properties.second;

  expect(Object.keys(second(64_000))).toEqual(["a"]);
  expect(second(64_001)).toEqual({});
});

test("the 201st grant takes the place of the oldest", async () => {
  const memory = { grants: list(199, String) };
  const turn = { memory: () => memory, remember: (change) => Object.assign(memory, change) };

  await recordGrant(turn, { id: "199" }, {}, "AlwaysTool");
  expect(memory.grants).toEqual(list(200, String));

  await recordGrant(turn, { id: "200" }, {}, "AlwaysTool");
  expect(memory.grants).toEqual(list(201, String).slice(1));
});

test("a page of history ends before the message that would take it past its limit", () => {
  function hasMore(...lengths) {
    const [sql, turn] = [createSql(), { number: 1, firstPage: 1, firstMessage: 1 }];
    const warning = (messageId, text) => ({ type: "warning", messageId, text });
    const framing = JSON.stringify([warning("a", "")]).length;

    migrateFrom(sql, 0);
    new TurnLog(sql, turn).append(
      lengths.map((length, id) => warning(`${id}`, text(length - framing))),
    );

    return readMessages(
      { sql, turnById: () => turn },
      { direction: "newer", limit: 9, turnId: "t" },
    ).hasMore;
  }

  expect([hasMore(4 * MiB, 4 * MiB), hasMore(4 * MiB, 4 * MiB + 1)]).toEqual([false, true]);
  expect([hasMore(9 * MiB, 1 * MiB), hasMore(9 * MiB, 1 * MiB + 1)]).toEqual([false, true]);
});

test("a user has room for 20 runners, and not for another while all are there", () => {
  const hasRoomBeside = (count) =>
    new Roster({
      list: () => list(count, (name) => [`runner/${name}`, { offer: { name: `${name}` } }]),
    }).makeRoomFor("new");

  expect([19, 20].map(hasRoomBeside)).toEqual([true, false]);
});

test("a coding agent's call is shown with 1 MiB of arguments and 100,000 characters of result", () => {
  function shown(argumentBytes, resultLength) {
    const events = [];

    new Updates("first", (event) => events.push(event)).take({
      ...{ sessionUpdate: "tool_call", toolCallId: "a", title: "Read", status: "completed" },
      rawInput: objectOf(argumentBytes),
      content: [{ type: "content", content: { type: "text", text: text(resultLength) } }],
    });

    return events.map((event) => JSON.stringify(event).includes("left out here"));
  }

  expect(shown(MiB, 100_000)).toEqual([false, false]);
  expect(shown(MiB + 1, 100_001)).toEqual([true, true]);
});
