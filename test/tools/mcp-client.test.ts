import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createOutboundFetch } from "../../src/platform/outbound.ts";
import { listMcpTools, openMcpSession } from "../../src/tools/mcp/client.ts";
import { startEverythingServer, startMcpServer } from "../support/mcp-server.ts";

const fetch = createOutboundFetch({ isDevelopment: true });
const never = new AbortController().signal;
const echo = { run: ({ text }) => text };
const hang = { run: () => new Promise(() => {}) };

let everything: Awaited<ReturnType<typeof startEverythingServer>>;

beforeAll(async () => {
  everything = await startEverythingServer();
});
afterAll(() => everything.stop());

async function scripted(tools, options?) {
  const server = await startMcpServer(tools, options);
  onTestFinished(server.stop);

  return server;
}

describe.each(["http", "sse"])("over %s", (transportType) => {
  function connectionTo(server, headers = {}) {
    const url = transportType === "http" ? server.url : server.sseUrl;

    return { name: "Backend", transportType, url, headers };
  }

  function sessionWith(server, headers?) {
    const session = openMcpSession(connectionTo(server, headers), fetch);
    onTestFinished(session.close);

    return session;
  }

  test("every kind of content from the reference server becomes text", async () => {
    const session = sessionWith(everything);
    const text = async (name, args = {}) => (await session.call(name, args, never)).content;

    expect(await text("echo", { message: "héllo" })).toBe("Echo: héllo");
    expect(await text("get-tiny-image")).toContain("[image of type image/png, not shown]");
    expect(await text("get-resource-links", { count: 1 })).toMatch(/\]\(demo:\/\/resource\//);
    expect(await text("get-resource-reference")).toMatch(/\[resource demo:.*\]\nResource 1/);
    expect(await text("get-resource-reference", { resourceType: "Blob" })).toContain("not shown");
    expect(
      JSON.parse(await text("get-structured-content", { location: "Chicago" })),
    ).toHaveProperty("temperature");
    expect(await session.call("get-sum", { a: "x" }, never)).toMatchObject({ isError: true });
  });

  test("structured content that comes with only a caption is kept", async () => {
    const run = () => ({ content: [{ type: "text", text: "Done." }], structuredContent: { n: 1 } });
    const session = sessionWith(await scripted({ count: { run } }));

    expect((await session.call("count", {}, never)).content).toBe('Done.\n\n{"n":1}');
  });

  test("a list is read through its pages, with each tool's hints", async () => {
    const tools = {
      read: { description: "Reads.", annotations: { readOnlyHint: true } },
      put: { annotations: { idempotentHint: true } },
      send: {},
    };
    const server = await scripted(tools, { pageSize: 2 });

    expect(await listMcpTools(connectionTo(server), fetch)).toMatchObject([
      { name: "read", description: "Reads.", isReadOnly: true, isIdempotent: false },
      { name: "put", description: "", isReadOnly: false, isIdempotent: true },
      { name: "send", inputSchema: { type: "object" }, isReadOnly: false, isIdempotent: false },
    ]);
    await expect.poll(server.sessionCount).toBe(0);
  });

  test("a server that speaks only the other transport is still reached", async () => {
    const server = await scripted({ echo });
    const url = transportType === "http" ? server.sseUrl : server.url;

    expect(await listMcpTools({ ...connectionTo(server), url }, fetch)).toHaveLength(1);
  });

  test("parallel calls share one session, which the first of them opens", async () => {
    const waiting = [];
    const run = ({ text }) =>
      new Promise((resolve) => {
        if (waiting.push(() => resolve(text)) === 3) for (const go of waiting.reverse()) go();
      });
    const server = await scripted({ meet: { run } });
    const session = sessionWith(server);
    expect(server.requests).toEqual([]);

    const results = await Promise.all(
      [..."abc"].map((text) => session.call("meet", { text }, never)),
    );

    expect(results.map(({ content }) => content)).toEqual([..."abc"]);
    expect(server.sessionCount()).toBe(1);
  });

  test("an expired session is replaced once, and each call runs once", async () => {
    const server = await scripted({ echo });
    const session = sessionWith(server);
    await session.call("echo", { text: "a" }, never);
    server.expireSessions();

    await Promise.all([..."bcd"].map((text) => session.call("echo", { text }, never)));

    expect(server.calls.map(({ args }) => args.text).sort()).toEqual([..."abcd"]);
    expect(server.sessionCount()).toBe(1);
  });

  test("a call that fails in another way is not repeated, and its error holds no header", async () => {
    const server = await scripted({ echo });
    const session = sessionWith(server, { Authorization: "Bearer sesame-1" });
    server.intercept = (_request, response, body) =>
      body?.method === "tools/call" && response.writeHead(500).end("sesame-1 broke it");

    const error = await session.call("echo", {}, never).catch((thrown) => thrown);

    expect(error.message).toMatch(
      /^The MCP server Backend answered HTTP 500: .*\[secret\] broke it$/,
    );
    expect(error.cause).toBeUndefined();
    expect(server.requests.filter(({ method }) => method === "tools/call")).toHaveLength(1);
  });

  test("an error holds no key that is part of the address", async () => {
    const server = await scripted({});
    const url = `${server.url}/0123456789abcdef?key=open%2Bsesame`;
    server.intercept = (request, response) =>
      response.writeHead(403).end(`No ${request.url} with open+sesame`);

    const error = await listMcpTools({ ...connectionTo(server), url }, fetch).catch(String);

    expect(error).toContain("HTTP 403");
    expect(error).not.toMatch(/sesame|0123/);
  });

  test("a connection that is lost during a call fails it, and the next call works", async () => {
    const server = await scripted({ echo, hang });
    const session = sessionWith(server);
    const outcome = session.call("hang", {}, never).catch((error) => error.message);
    await expect.poll(() => server.calls).toHaveLength(1);
    server.dropConnections();

    expect(await outcome).toMatch(/^The MCP server Backend failed/);
    expect((await session.call("echo", { text: "a" }, never)).content).toBe("a");
    expect(server.calls).toHaveLength(2);
  });

  test("a signal ends its own call, and tells the server", async () => {
    const server = await scripted({ echo, hang });
    const session = sessionWith(server);
    const stop = new AbortController();
    const outcome = session.call("hang", {}, stop.signal).catch((error) => error);
    await expect.poll(() => server.calls).toHaveLength(1);
    stop.abort("stopped");

    expect(await outcome).toBe("stopped");
    await expect
      .poll(() => server.requests.map(({ method }) => method))
      .toContain("notifications/cancelled");
    expect((await session.call("echo", { text: "a" }, never)).content).toBe("a");
  });

  test("a server that was down is tried again by the next call", async () => {
    const server = await scripted({ echo });
    const session = sessionWith(server);

    server.intercept = (_request, response) => response.writeHead(503).end();
    await expect(session.call("echo", {}, never)).rejects.toThrow("HTTP 503");

    server.intercept = undefined;
    expect((await session.call("echo", { text: "a" }, never)).content).toBe("a");
  });

  test("a server that never answers the handshake holds nobody past the signal", async () => {
    const server = await scripted({});
    const stop = new AbortController();
    server.intercept = () => !stop.abort(new Error("Too slow."));

    await expect(sessionWith(server).call("echo", {}, stop.signal)).rejects.toThrow("Too slow");
  });

  test("an answer past 16 MiB fails its call, and the next call works", async () => {
    const flood = { run: ({ less = 0 }) => "x".repeat(16 * 2 ** 20 - less) };
    const server = await scripted({ flood });
    const session = sessionWith(server);

    await expect(session.call("flood", {}, never)).rejects.toThrow("larger than 16 MiB");
    expect((await session.call("flood", { less: 200 }, never)).content.length).toBe(
      16 * 2 ** 20 - 200,
    );
  });
});

test("a list of tools is bounded in pages and in size", async () => {
  const list = async (count, description = "") => {
    const tools = Array.from({ length: count }, (_, index) => [`t${index}`, { description }]);
    const { url } = await scripted(Object.fromEntries(tools), { pageSize: 1 });

    return listMcpTools({ name: "Backend", transportType: "http", url, headers: {} }, fetch);
  };

  expect(await list(50)).toHaveLength(50);
  await expect(list(51)).rejects.toThrow("(50)");
  expect(await list(1, "x".repeat(2 ** 20 - 200))).toHaveLength(1);
  await expect(list(1, "x".repeat(2 ** 20))).rejects.toThrow("larger than 1 MiB");
});
