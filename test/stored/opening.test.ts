import { readdirSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { expect, onTestFinished, test } from "vitest";
import { createCaller } from "../support/api.ts";
import { historyOf, openHub } from "../support/hub.ts";
import { startMcpServer } from "../support/mcp-server.ts";
import { approve, calling, requestsOf, useTurns } from "../turns/fixtures.ts";

const { server, provider, resultsSent } = useTurns();

const archives = readdirSync(import.meta.dirname).filter((name) => name.endsWith(".zip"));

async function open(archive) {
  const { gateway } = server;
  const files = unzipSync(await readFile(join(import.meta.dirname, archive)));

  await gateway.stop();
  await rm(gateway.dataFolder, { recursive: true });

  for (const [name, content] of Object.entries(files)) {
    const path = join(gateway.dataFolder, name);

    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
  }

  await gateway.restart({ AGW_LIBSQL_URL: undefined });
  return JSON.parse(Buffer.from(files["facts.json"]).toString());
}

test.each(archives)("what %s holds opens whole, and its waiting turn goes on", async (archive) => {
  const { key, projectId, conversationId, turnId, agentId, messages } = await open(archive);
  const api = createCaller(server.gateway, { key });
  const hub = await openHub(server.gateway, api, { projectId, conversationId });

  expect((await historyOf(api, hub)).items).toMatchObject(messages);

  // The servers of the day when it was written are gone. Their stored secrets must still open.
  const mcp = await startMcpServer({ pay: { run: () => "Paid." } });
  onTestFinished(mcp.stop);
  await server.gateway.query("update providers set endpoint = ?", provider.endpointOf("Anthropic"));
  await server.gateway.query("update mcp_servers set url = ?", mcp.url);

  provider.script(
    calling(["todos_complete", { ids: [1] }], ["load_skill", { skill: "greet" }]),
    "Done.",
  );
  await hub.dispatch("SubscribeTurn", { turnId });
  await approve(hub, (await requestsOf(hub, turnId))[0]);

  expect(await hub.finished(turnId)).toMatchObject({ status: "completed", text: "Done." });
  expect(mcp.calls).toMatchObject([{ args: { to: "Zoë" }, headers: { "x-key": "stored" } }]);
  expect(provider.requests[0].messages[0].text).toContain("7 euros");
  expect(resultsSent().slice(-2)).toEqual([
    expect.stringContaining('"isComplete":true'),
    expect.stringContaining("Say hello."),
  ]);
  expect((await hub.run({ id: agentId }, "And now?")).status).toBe("completed");
});
