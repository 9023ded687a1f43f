import { randomUUID } from "node:crypto";
import { credentials } from "../../src/auth/tables.ts";
import { createClient } from "../../src/client/index.ts";
import { timeIn } from "../../src/platform/time.ts";
import { createCaller } from "../support/api.ts";
import { hashOf } from "../support/gateway.ts";
import { operations } from "./document.ts";
import { draftOf, send, subjectOf } from "./requests.ts";

/**
 * How to come by an id of each kind that no POST to its collection gives.
 * A kind that is neither here nor there fails the walk, and says so.
 */
const makers = {
  user: (tenant) => tenant.userId,
  owner: (tenant) => tenant.userId,
  key: (tenant) => tenant.idOf("token"),
  budget: (tenant) => tenant.idOf("token"),
  conversation: async (tenant) => (await tenant.firstTurn()).conversationId,
  turn: async (tenant) => (await tenant.firstTurn()).id,
  // No engine makes provider sessions.
  binding: () => randomUUID(),
};

/** A new user who is signed in, and who gets one record of a kind when its id is first asked for. */
export async function createTenant(gateway) {
  const { userId, key } = await gateway.addUser();
  const made = new Map();

  const once = (name, make) => made.get(name) ?? made.set(name, make()).get(name);

  const tenant = {
    userId,
    key,
    /** In the name of each of this user's records. */
    mark: `mark-${randomUUID().slice(0, 8)}`,
    caller: await signIn(gateway, userId),
    idOf: (kind) => once(kind, () => (makers[kind] ?? create)(tenant, kind)),
    firstTurn: () => once("first turn", runTurn),
  };

  async function runTurn() {
    const turn = createClient({ url: gateway.url, key }).run({
      agentId: await tenant.idOf("agent"),
      projectId: await tenant.idOf("project"),
      input: tenant.mark,
    });
    for await (const _ of turn);

    return turn;
  }

  return tenant;
}

async function create(tenant, kind) {
  const operation = operations.find(
    (it) =>
      it.method === "POST" && /^\/api\/(auth\/)?[^/]+$/.test(it.path) && subjectOf(it) === kind,
  );
  if (!operation) throw new Error(`Say in tenant.ts how to make a "${kind}".`);

  const { status, body } = await send(tenant.caller, operation, await draftOf(operation, tenant));
  if (status !== 200) throw new Error(`The example of a ${kind} got ${JSON.stringify(body)}`);

  return body.data.id;
}

/** A caller with a login, which every route takes that takes a key. */
async function signIn(gateway, userId) {
  const token = randomUUID();
  const database = gateway.database();

  await database.insert(credentials).values({
    id: randomUUID(),
    userId,
    kind: "login",
    tokenHash: hashOf(token),
    createTime: new Date().toISOString(),
    expireTime: timeIn(86_400_000),
  });

  const { raw } = createCaller(gateway);
  const cookie = `agw.session=${token}; agw.antiforgery=${randomUUID()}`;
  const { body } = await raw("GET", "/api/auth/antiforgery", { headers: { cookie } });
  const own = { cookie, "x-csrf-token": body.data.requestToken };

  return {
    cookie,
    raw: (method, path, request) =>
      raw(method, path, { ...request, headers: { ...own, ...request.headers } }),
  };
}
