import { afterAll, beforeAll, expect, test } from "vitest";
import type { Caller } from "../support/api.ts";
import { startGatewayWithClock } from "../support/clock.ts";
import { createTap, useFakeProvider } from "../support/fake-provider/index.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { addKey, changeCredentials, embed, hoursFromNow, startOpenTurn } from "./fixtures.ts";
import { readUpTo, startBy, waysIn } from "./ways-in.ts";

const provider = useFakeProvider();

let gateway: Awaited<ReturnType<typeof startGatewayWithClock>>;
let backend: Caller;
let agent: { id: string; name: string };

beforeAll(async () => {
  gateway = await startGatewayWithClock();
  backend = await gateway.admin();
  agent = await addAgent(backend, provider, { isShared: true });
});
afterAll(() => gateway?.stop());

test("a socket that only listens is closed within a minute of its token's expiry", async () => {
  const customer = await embed(gateway, backend, [agent], { externalId: "kim" });
  const hub = await openHub(gateway, customer);
  const { tap, turnId } = await startOpenTurn(provider, hub, agent);

  await changeCredentials(gateway, "userId", customer.userId, { expireTime: hoursFromNow(0) });
  const renewed = await embed(gateway, backend, [agent], { externalId: "kim" });
  const other = await openHub(gateway, renewed, { conversationId: hub.conversationId });
  await other.dispatch("SubscribeTurn", { turnId });

  await gateway.moveClock(61);
  tap.end("two");

  expect(String(await hub.closed)).toContain("4010003");
  expect(hub.turn(turnId).text).toBe("One ");
  expect(await other.finished(turnId)).toMatchObject({ status: "completed", text: "One two" });
});

test.each(waysIn)("a stream of %s ends within a minute of its key's revocation", async (way) => {
  const browser = await gateway.signIn();
  const [revoked, kept] = [await addKey(gateway, browser), await addKey(gateway, browser)];

  async function listen(caller) {
    const tap = createTap();
    provider.script({ text: tap });
    tap.send("One ");

    const readRest = await readUpTo(await startBy(way, gateway, caller, agent, "Count"), "One ");

    return () => {
      tap.end("two");
      return readRest();
    };
  }
  const [restOfRevoked, restOfKept] = [await listen(revoked), await listen(kept)];

  await browser.delete(`/api/auth/tokens/${revoked.keyId}`);
  await gateway.moveClock(61);
  const rest = await restOfRevoked();

  expect(rest).toContain("valid API key");
  expect(rest).not.toContain("two");
  expect(await restOfKept()).toContain("two");
});
