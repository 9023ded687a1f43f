// The gateway's end of a runner's socket, on a clock that the tests move.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { eq } from "drizzle-orm";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { credentials } from "../../src/auth/tables.ts";
import { startGatewayWithClock } from "../support/clock.ts";

let gateway: Awaited<ReturnType<typeof startGatewayWithClock>>;

beforeAll(async () => {
  gateway = await startGatewayWithClock();
});
afterAll(() => gateway?.stop());

const statesOf = async (user) => (await user.get("/api/runners")).map(({ state }) => state);

async function openSocket({ key }) {
  const headers = { authorization: `Bearer ${key}` };
  const socket = new WebSocket(`${gateway.url}/api/hubs/runner?protocol=1`, { headers });
  const closed = once(socket, "close").then(([, reason]) => String(reason));
  const instanceId = randomUUID();

  onTestFinished(() => socket.terminate());
  await once(socket, "open");

  const offerWith = (problem) => ({
    name: "desk",
    instanceId,
    version: "1",
    workspace: "/",
    agents: [],
    mcpServers: [{ name: "files", tools: [], problem }],
    allowsFullAccess: false,
    allowsProviders: false,
  });

  /** Makes an offer of that size. Gives "welcome", or the reason for which the socket is closed. */
  function offer(length = 1000) {
    const padding = "x".repeat(length - JSON.stringify(offerWith("")).length);
    const welcomed = new Promise((resolve) =>
      socket.on("message", (data) => data.includes("welcome") && resolve("welcome")),
    );

    socket.send(JSON.stringify({ type: "offer", offer: offerWith(padding) }));
    return Promise.race([welcomed, closed]);
  }

  return { offer, closed };
}

test("an offer has 1 MiB", async () => {
  const { offer } = await openSocket(await gateway.addUser());

  expect(await offer(2 ** 20)).toBe("welcome");
  expect(await offer(2 ** 20 + 1)).toContain("larger than 1 MiB");
});

test("a runner that has been silent for a minute is offline", async () => {
  const user = await gateway.addUser();
  await (await openSocket(user)).offer();

  await gateway.moveClock(50);
  expect(await statesOf(user)).toEqual(["idle"]);

  await gateway.moveClock(11);
  expect(await statesOf(user)).toEqual(["offline"]);
});

test("a runner whose key has expired is dismissed within a minute", async () => {
  const [expiring, user] = [await gateway.admin(), await gateway.admin()];
  const { offer, closed } = await openSocket(expiring);
  await offer();
  expect(await statesOf(user)).toEqual(["idle"]);

  await gateway
    .database()
    .update(credentials)
    .set({ expireTime: new Date(0).toISOString() })
    .where(eq(credentials.id, expiring.keyId));

  await gateway.moveClock(50);
  await offer();
  expect(await statesOf(user)).toEqual(["idle"]);

  await gateway.moveClock(11);
  expect(await statesOf(user)).toEqual(["offline"]);
  expect(await closed).toContain("no longer valid");
});
