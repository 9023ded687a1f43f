import { once } from "node:events";
import { createServer } from "node:http";
import { Miniflare } from "miniflare";
import { afterAll, beforeAll, expect, inject, test } from "vitest";
import { publicNetworkBinding } from "../../src/cli/local/public-network.ts";

// Asks each network directly, so that the check of host names plays no part.
const script = `export default {
  async fetch(request, env) {
    const url = new URL(request.url).searchParams.get("url");
    const ask = (network) => network.fetch(url).then((answer) => answer.text(), () => "refused");

    return Response.json({ guarded: await ask(env.PUBLIC_NETWORK), plain: await ask(globalThis) });
  },
};`;

const site = createServer((_request, response) => {
  response.setHeader("connection", "close").end("private");
});
let connections = 0;
let miniflare: Miniflare;

beforeAll(async () => {
  site.on("connection", () => connections++);
  await once(site.listen(0, "127.0.0.1"), "listening");

  const { compatibilityDate, compatibilityFlags } = inject("worker");
  miniflare = new Miniflare({
    compatibilityDate,
    compatibilityFlags,
    script,
    modules: true,
    serviceBindings: publicNetworkBinding,
    cf: false,
    handleRuntimeStdio: (...outputs) => outputs.map((output) => output.resume()),
  });
});

afterAll(async () => {
  site.close();
  await miniflare.dispose();
});

test.each(["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])(
  "the local network of web_fetch opens no connection to %s, which plain fetch reaches",
  async (host) => {
    const query = new URLSearchParams({ url: `http://${host}:${site.address().port}/` });
    connections = 0;

    const answer = await miniflare.dispatchFetch(`http://worker.test/?${query}`);

    expect(await answer.json()).toEqual({ guarded: "refused", plain: "private" });
    expect(connections).toBe(1);
  },
);
