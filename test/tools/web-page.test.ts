import { describe, expect, test } from "vitest";
import { readWebPage, webFetchFor } from "../../src/tools/web/page.ts";

const never = new AbortController().signal;
const MiB = 2 ** 20;

/** A network that exists only here: `answer` stands for every name and every server. */
function networkOf(answer) {
  const requests = [];
  const fetch = async (url, init) => {
    requests.push({ url: String(url), ...init });

    return answer(new URL(url), init);
  };
  const webFetch = webFetchFor({ env: { PUBLIC_NETWORK: { fetch } }, settings: {} });

  return { requests, read: (url, signal = never) => readWebPage(url, webFetch, signal) };
}

const page = (body, type) => new Response(body, { headers: { "content-type": type } });
const redirect = (location) => new Response(null, { status: 302, headers: { location } });
const read = (response) => networkOf(() => response).read("http://site.test/");

describe("a page", () => {
  const latin1 = (text) => Buffer.from(text, "latin1");

  test.each([
    ["in HTML", "<p>Caf&eacute;</p>", "Text/HTML"],
    ["in plain text", "Café", "text/plain"],
    ["with a BOM", "\ufeffCafé", "text/markdown"],
    ["in a kind of JSON", "Café", "application/ld+json"],
    ["whose header names its charset", latin1("Café"), 'text/html; Charset="ISO-8859-1"'],
    ["that names its own charset", latin1("<META charset=windows-1252>Café"), "text/html"],
    ["whose header overrules it", "<meta charset=latin1>Café", "text/html;charset=utf-8"],
  ])("%s is read", async (_, body, type) => {
    expect(await read(page(body, type))).toBe("Café");
  });

  test.each(["text/plain", "text/html"])("of %s is cut, with a note", async (type) => {
    expect(await read(page("x".repeat(100_000), type))).toHaveLength(100_000);
    expect(await read(page("x".repeat(100_001), type))).toContain("The page goes on");
    expect(await read(page("x".repeat(5 * MiB), type))).toMatch(/^x{100000}\n\n\[The page goes on/);
  });

  test("that is only scripts says so", async () => {
    expect(await read(page("<script>go()</script>", "text/html"))).toContain("has no text");
  });

  test.each([
    ["answered HTTP 404", new Response("Gone", { status: 404 })],
    ["larger than 5 MiB", page("x".repeat(5 * MiB + 1), "text/plain")],
    ["it is application/pdf, not text", page("%PDF", "application/pdf")],
    ["its charset, runes, is unknown", page("a", "text/plain; charset=runes")],
  ])("is refused with its cause: %s", async (cause, response) => {
    await expect(read(response)).rejects.toThrow(cause);
  });

  test("that never ends is dropped at 5 MiB", async () => {
    const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(MiB)) });

    await expect(read(page(endless, "text/plain"))).rejects.toThrow("larger than 5 MiB");
  });

  test("is given up with the signal's own reason", async () => {
    const stop = new AbortController();
    const network = networkOf((_url, { signal }) => {
      stop.abort("stopped");
      signal.throwIfAborted();
    });

    await expect(network.read("http://site.test/", stop.signal)).rejects.toBe("stopped");
  });
});

describe("an address", () => {
  test.each([
    "http://localhost/",
    "http://LOCALHOST./",
    "http://app.localhost/",
    "http://127.0.0.1/",
    "http://0x7f.1/",
    "http://2130706433/",
    "http://[::1]/",
    "http://[::ffff:127.0.0.1]/",
    "http://me:secret@site.test/",
    "data:text/plain,a",
  ])("such as %s is never asked for, directly or by a redirect", async (url) => {
    const network = networkOf(() => redirect(url));

    await expect(network.read(url)).rejects.toMatchObject({ kind: "InvalidUrl" });
    await expect(network.read("http://site.test/")).rejects.toMatchObject({ kind: "InvalidUrl" });
    expect(network.requests).toMatchObject([{ url: "http://site.test/", redirect: "manual" }]);
  });

  test("is followed to another site, with a user agent at each hop", async () => {
    const network = networkOf(({ host }) =>
      host === "old.test" ? redirect("https://new.test/") : page("Moved", "text/plain"),
    );

    expect(await network.read(" http://old.test ")).toBe("Moved");
    expect(network.requests[1].headers["user-agent"]).toBe("agw-edge");
  });

  test("that redirects in a circle is given up", async () => {
    const network = networkOf(() => redirect("/"));

    await expect(network.read("http://site.test/")).rejects.toThrow("more than 5 times");
  });

  test("that the network refuses tells the model nothing about that network", async () => {
    const network = networkOf(() => Promise.reject(new Error("blocked: 127.0.0.1")));

    await expect(network.read("http://site.test/")).rejects.toThrow(/^[^\d]+public address[^\d]+$/);
  });
});

test("the Worker's own fetch is used only on Cloudflare", () => {
  expect(webFetchFor({ env: {}, settings: { isOnCloudflare: false } })).toBeUndefined();
  expect(webFetchFor({ env: {}, settings: { isOnCloudflare: true } })).toBeTypeOf("function");
});
