import { beforeAll, describe, expect, test } from "vitest";
import { type Caller, createCaller } from "../support/api.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { type Gateway, useGateway } from "../support/gateway.ts";
import { addAgent } from "../support/hub.ts";
import {
  collect,
  connect,
  connectOld,
  heldReply,
  messageOf,
  readUntil,
  rpc,
  textsOf,
} from "./clients.ts";

const provider = useFakeProvider();
const png = Buffer.from("\x89PNG\r\n\x1a\n\xfb\xff some pixels", "latin1");

let gateway: Gateway;
let api: Caller;
let agent: { id: string; name: string };

/** Stands in for the public network. */
const PUBLIC_NETWORK = ({ url }) =>
  url === "https://files.example.com/chart.png"
    ? new Response(png)
    : new Response("", { status: 404 });

const server = useGateway({}, (worker) => [{ ...worker, serviceBindings: { PUBLIC_NETWORK } }]);

beforeAll(async () => {
  ({ gateway, api } = server);
  agent = await addAgent(api, provider, {
    name: "writer",
    description: "Writes",
    systemPrompt: "The password is x.",
  });
});

const cardPath = "/a2a/writer/.well-known/agent-card.json";
const v1 = { headers: { "a2a-version": "1.0" } };

describe("a card", () => {
  test("is complete in both versions, and holds nothing of the prompt", async () => {
    const url = `${gateway.url}/a2a/writer`;
    const { body: card } = await api.raw("GET", cardPath, v1);
    const { body: old } = await api.raw("GET", `/api${cardPath}`);

    expect(card).toMatchObject({
      description: "Writes",
      supportedInterfaces: ["1.0", "0.3"].map((protocolVersion) => ({
        url,
        protocolBinding: "JSONRPC",
        protocolVersion,
      })),
      capabilities: { streaming: true, pushNotifications: false },
      securitySchemes: { apiKey: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
      skills: [{ id: "writer", name: "Agent", description: "Writes" }],
    });
    expect(old).toMatchObject({ url, preferredTransport: "JSONRPC", security: [{ apiKey: [] }] });
    expect(JSON.stringify([card, old])).not.toContain("password");
  });

  test("is not sent again while it is unchanged", async () => {
    const etag = (await api.raw("GET", cardPath)).headers.get("etag");

    expect((await api.raw("GET", cardPath, { headers: { "if-none-match": etag } })).status).toBe(
      304,
    );
  });

  test("is listed and served only for the agents that the caller may run", async () => {
    const user = await gateway.addUser();
    const odd = await addAgent(user, provider, { name: "a b/ü?" });
    const off = await addAgent(user, provider, { name: "off" });
    await user.put("/api/agents/enabled", { agentId: off.id, enable: false });

    expect((await user.raw("GET", "/.well-known/agents.json")).body).toMatchObject([
      { name: odd.name },
    ]);
    expect(textsOf(await (await connect(gateway, user, odd)).send("Hi"))).toEqual(["You said: Hi"]);

    for (const other of [agent, off]) {
      expect((await user.raw("GET", `/a2a/${other.name}/.well-known/agent-card.json`)).status).toBe(
        404,
      );
      expect(
        (await rpc(user, other, "SendMessage", { message: messageOf("Hi") })).error,
      ).toMatchObject({
        code: -32602,
        data: [{ metadata: { code: "4040006" } }],
      });
    }
  });
});

test("every route needs a key, and takes no cookie", async () => {
  for (const caller of [createCaller(gateway), await gateway.signIn()]) {
    for (const [method, path] of [
      ["GET", "/.well-known/agents.json"],
      ["GET", cardPath],
      ["POST", "/a2a/writer"],
    ]) {
      const { status, headers } = await caller.raw(method, path);

      expect([status, headers.get("www-authenticate")]).toEqual([401, "Bearer"]);
    }
  }
});

describe("the client of 0.3", () => {
  const message = (...parts) => ({ kind: "message", role: "user", messageId: "1", parts });
  const hi = { kind: "text", text: "Hi" };

  test("sends a file, and gets the task", async () => {
    const client = await connectOld(gateway, api, agent);
    const file = { kind: "file", file: { bytes: png.toString("base64"), mimeType: "image/png" } };
    const task = await client.sendMessage({ message: message(hi, file) });

    expect(provider.requests[0].messages[0].files).toHaveLength(1);
    expect(await client.getTask({ id: task.id })).toMatchObject({
      kind: "task",
      status: { state: "completed" },
      artifacts: [{ parts: [{ kind: "text", text: "You said: Hi" }] }],
    });
  });

  test("streams, resubscribes and cancels", async () => {
    const client = await connectOld(gateway, api, agent);
    provider.script(heldReply("So far").reply);

    const first = client.sendMessageStream({ message: message(hi) });
    const [{ id }] = await readUntil(first, ({ kind }) => kind === "artifact-update");
    const second = client.resubscribeTask({ id });

    expect(textsOf((await second.next()).value)).toEqual(["So far"]);
    expect((await client.cancelTask({ id })).status.state).toBe("canceled");

    for (const events of [first, second]) {
      expect((await collect(events)).at(-1)).toMatchObject({
        final: true,
        status: { state: "canceled" },
      });
    }
  });

  test("is answered at the end unless it says otherwise", async () => {
    const stateWith = async (configuration) =>
      (await rpc(api, agent, "message/send", { message: message(hi), configuration })).result.status
        .state;

    expect([await stateWith({}), await stateWith({ blocking: false })]).toEqual([
      "completed",
      "working",
    ]);
  });
});

test("files reach the model as files, by bytes or by address, and data as JSON", async () => {
  const a2a = await connect(gateway, api, agent);
  const { history } = await a2a.send([
    { data: { order: 17 } },
    { raw: png.toString("base64"), filename: "a.png" },
    { url: "https://files.example.com/chart.png" },
    { url: `data:image/png;base64,${png.toString("base64")}`, filename: "c.png" },
  ]);

  expect(provider.requests[0].messages[0].text).toContain('{"order":17}');
  expect(
    JSON.stringify(provider.requests[0].body).split(
      `data:image/png;base64,${png.toString("base64")}`,
    ),
  ).toHaveLength(4);
  expect(history[0].parts.map(({ text }) => text).slice(1)).toEqual([
    "[file: a.png]",
    "[file: chart.png]",
    "[file: c.png]",
  ]);
});

describe("a refusal has its code and names its cause:", () => {
  const sending = (content, fields?) => ["SendMessage", { message: messageOf(content, fields) }];
  const push = { taskPushNotificationConfig: { url: "https://hook.example.com" } };

  test.for([
    [-32601, "no method Nothing", "Nothing", {}],
    [-32601, "1.0 has no method", "tasks/get", { id: "x" }, v1.headers],
    [-32009, "1.0 and 0.3", "GetTask", { id: "x" }, { "a2a-version": "2.0" }],
    [-32001, "no such task", "GetTask", { id: "x" }, { "a2a-version": " 1.0.1" }],
    [-32001, "no such task", "tasks/resubscribe", { id: "x" }],
    [-32602, "params", "GetTask", []],
    [-32602, "historyLength", "GetTask", { id: "x", historyLength: -1 }],
    [-32602, "pageSize", "ListTasks", { pageSize: 101 }],
    [-32602, "pageToken", "ListTasks", { pageToken: "5" }],
    [-32602, "status", "ListTasks", { status: "DONE" }],
    [-32602, "statusTimestampAfter", "ListTasks", { statusTimestampAfter: "soon" }],
    [-32602, "message", "SendStreamingMessage", {}],
    [-32602, "no text and no file", ...sending([])],
    [-32602, "one content", ...sending([{}])],
    [
      -32602,
      "one content",
      "message/send",
      { message: { messageId: "1", role: "user", parts: [{ kind: "file" }] } },
    ],
    [-32602, "text", ...sending([{ text: { a: 1 } }])],
    [-32602, "not base64", ...sending([{ raw: "not base64!" }])],
    [-32602, "HTTP 404", ...sending([{ url: "https://files.example.com/gone" }])],
    [-32602, "role", ...sending("Hi", { role: "ROLE_AGENT" })],
    [-32602, "contextId", ...sending("Hi", { contextId: "x".repeat(201) })],
    [-32005, "a.zip is not a JPEG", ...sending([{ raw: "UEsDBP8A/w==", filename: "a.zip" }])],
    [-32003, "Push", "SendMessage", { message: messageOf("Hi"), configuration: push }],
    [-32003, "Push", "ListTaskPushNotificationConfigs", { taskId: "x" }],
    [-32003, "Push", "tasks/pushNotificationConfig/get", { id: "x" }],
    [-32004, "extended card", "GetExtendedAgentCard"],
  ])("%i %s", async ([code, cause, method, params, headers]) => {
    expect(await rpc(api, agent, method, params, headers)).toMatchObject({
      id: "1",
      error: { code, message: expect.stringContaining(cause) },
    });
  });

  test.for([
    [-32700, 200, "{"],
    [-32600, 200, "[]"],
    [-32600, 200, '{"jsonrpc": "1.0", "method": "GetTask"}'],
    [-32001, 200, '\ufeff{"jsonrpc": "2.0", "method": "GetTask", "params": {"id": "x"}}\r\n'],
  ])("%i for a body", async ([code, status, body]) => {
    expect(await api.raw("POST", "/api/a2a/writer/", { body })).toMatchObject({
      status,
      body: { id: null, error: { code } },
    });
  });

  test("-32603, and nothing internal, when the database fails", async () => {
    const rename = (from, to) => gateway.query(`alter table ${from} rename to ${to}`);

    await rename("turns", "gone");
    const { error } = await rpc(api, agent, "ListTasks", {}).finally(() => rename("gone", "turns"));

    expect(error.code).toBe(-32603);
    expect(error.message).not.toMatch(/select|turns/i);
  });
});

test("a data plane serves A2A at the public origin", async () => {
  await gateway.restart({
    AGW_HOST_ROLE: "DataPlane",
    AGW_PUBLIC_URL: "https://agents.example.com",
  });
  const { body: card } = await api.raw("GET", cardPath, v1);

  expect(card.supportedInterfaces[0].url).toBe("https://agents.example.com/a2a/writer");
  expect(
    textsOf((await rpc(api, agent, "SendMessage", { message: messageOf("Hi") })).result.task),
  ).toEqual(["You said: Hi"]);
});
