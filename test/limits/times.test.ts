// The time limits of docs/limits.md, against a server that never answers and on a fake clock.

import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { fetchCard } from "../../src/agents/remote/card.ts";
import { createProviderCalls } from "../../src/auth/sign-in/provider-calls.ts";
import { confirmListener } from "../../src/conversations/following.ts";
import { webTools } from "../../src/execution/tools/web.ts";
import { createDatabase } from "../../src/platform/database.ts";
import { createServices } from "../../src/platform/services.ts";
import { createDriver } from "../../src/platform/sql/drivers.ts";
import { migrate } from "../../src/platform/sql/migrate.ts";
import { takeSnapshot } from "../../src/platform/sql/snapshots.ts";
import { unlessAborted } from "../../src/platform/time.ts";
import { createReader } from "../../src/providers/discovery/reader.ts";
import { readRemoteSkill } from "../../src/skills/sources.ts";
import { listMcpTools } from "../../src/tools/mcp/client.ts";
import { openChannel } from "../../src/tools/mcp/transport.ts";
import { createPartLoader } from "../../src/tools/web/file-addresses.ts";
import { modelAt } from "../models/calling.ts";

const url = "https://silent.test/a.json";
const never = new AbortController().signal;
const forever = new Promise(() => {});

const silent = vi.fn((_, { signal } = {}) => unlessAborted(forever, signal ?? never));
const services = { env: { PUBLIC_NETWORK: { fetch: silent } }, settings: {} };
const provider = { providerType: "Anthropic", endpoint: url, headers: {} };

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  vi.stubGlobal("fetch", silent.mockClear());

  // Node's own does not go by the fake clock.
  vi.spyOn(AbortSignal, "timeout").mockImplementation((delay) => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(new DOMException("", "TimeoutError")), delay);

    return controller.signal;
  });
});
afterEach(() => void vi.useRealTimers().restoreAllMocks());

async function callModel() {
  throw new Error((await modelAt(provider, { send: silent })()).error);
}

/** The driver of a database that is empty, and never answers a batch that holds these words. */
function driverStuckAt(words) {
  const DATABASE = {
    prepare: (sql) => ({ bind: () => sql }),
    batch: async (all) =>
      all.join().includes(words) ? silent() : all.map(() => ({ results: [] })),
  };

  return createServices({ DATABASE, AGW_SECRET: "s".repeat(32), AGW_ADMIN_PASSWORD: "p".repeat(8) })
    .driver;
}

/** An MCP server that shakes hands, and then says no more. */
async function silentAfterHandshake(address, init) {
  const { id, method, params } = JSON.parse(init.body);
  if (method === "tools/list") return silent(address, init);
  if (id === undefined) return new Response(null, { status: 202 });

  const serverInfo = { name: "silent", version: "1" };
  const answer =
    method === "initialize"
      ? {
          result: {
            protocolVersion: params.protocolVersion,
            capabilities: { tools: {} },
            serverInfo,
          },
        }
      : { error: { code: -32601, message: "No such method." } };

  return Response.json({ jsonrpc: "2.0", id, ...answer });
}

test.for([
  ["the database", 10, "not available", () => createDriver({ batch: silent }, {})([])],
  ["a migration", 120, "not available", () => migrate(driverStuckAt("insert into applied"))],
  [
    "a backup's snapshot",
    30,
    "not available",
    () => takeSnapshot(driverStuckAt("create table"), [{ name: "users", columns: ["id"] }]),
  ],
  ["a login provider", 15, "15 s", () => createProviderCalls(false).getJson(url)],
  ["a remote agent's card", 15, "in time", () => fetchCard(services, url, [])],
  ["a discovery", 20, "20 seconds", () => createReader(silent, provider)("/models")],
  [
    "an MCP handshake",
    20,
    "20 s",
    () => openChannel({ transportType: "http", url, headers: {} }, silent, never),
  ],
  [
    "an MCP server's tools",
    30,
    "30 s",
    () => listMcpTools({ transportType: "http", url, headers: {} }, silentAfterHandshake),
  ],
  ["a skill's download", 30, "30 s", () => readRemoteSkill({}, { RemoteUrl: url })],
  [
    "a file by address",
    30,
    "in time",
    () => createPartLoader(services)([{ type: "address", url }]),
  ],
  ["web_fetch", 30, "30 s", () => webTools(services)[0].run({ url }, never)],
  ["a model", 300, "300 s", callModel],
])("%s is waited for %i s, and no longer", async ([, seconds, cause, begin]) => {
  const onFailure = vi.fn();
  const outcome = begin().catch(onFailure);

  while (silent.mock.calls.length === 0) await new Promise(setImmediate);
  await vi.advanceTimersByTimeAsync(seconds * 1000 - 1);
  expect(onFailure).not.toHaveBeenCalled();

  await vi.advanceTimersByTimeAsync(1);
  await outcome;
  expect(onFailure.mock.lastCall[0].message).toContain(cause);
});

test("a listener waits 5 minutes for a database that is down, and is then told so", async () => {
  const database = createDatabase((statements) =>
    createDriver(
      { prepare: () => ({ bind() {} }), batch: () => Promise.reject(new Error()) },
      {},
    )(statements),
  );
  const onFailure = vi.fn();
  confirmListener(database, { credentialId: "a" }, never).catch(onFailure);

  await vi.advanceTimersByTimeAsync(299_999);
  expect(onFailure).not.toHaveBeenCalled();

  await vi.advanceTimersByTimeAsync(5001);
  expect(onFailure.mock.lastCall[0].message).toContain("database is not available");
});
