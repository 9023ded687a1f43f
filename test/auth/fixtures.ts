import { randomUUID } from "node:crypto";
import { eq } from "drizzle-orm";
import { credentials } from "../../src/auth/tables.ts";
import { createCaller } from "../support/api.ts";
import { createTap } from "../support/fake-provider/index.ts";

export const unauthenticated = { code: 4010003 };

export const hoursFromNow = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();

/** A caller with a new key of whoever is signed in to `browser`. */
export async function addKey(gateway, browser, fields = {}) {
  const { id, token } = await browser.post("/api/auth/tokens", { name: randomUUID(), ...fields });

  return { ...createCaller(gateway, { key: token }), keyId: id };
}

/** A caller with a new embedding token, by default of a new user. */
export async function embed(gateway, backend, agents, fields = {}) {
  const { token, ...about } = await backend.post("/api/auth/embedding-tokens", {
    application: "shop",
    externalId: randomUUID(),
    agentIds: agents.map(({ id }) => id),
    ...fields,
  });

  return { ...createCaller(gateway, { key: token }), ...about };
}

/** Changes the credentials whose `column` has that value, as the passing of time would. */
export async function changeCredentials(gateway, column, value, change) {
  await gateway.database().update(credentials).set(change).where(eq(credentials[column], value));
}

/** Starts a turn that has said "One " and stays open until the test ends its `tap`. */
export async function startOpenTurn(provider, hub, agent) {
  const tap = createTap();
  provider.script({ text: tap });
  tap.send("One ");

  const turnId = await hub.start(agent, "Count");
  await hub.until(() => hub.turn(turnId).text);

  return { tap, turnId, request: provider.requests.at(-1) };
}
