import { afterAll, beforeAll, expect, test } from "vitest";
import { createCaller } from "../support/api.ts";
import { createTap, useFakeProvider } from "../support/fake-provider/index.ts";
import { type Gateway, startGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";

const provider = useFakeProvider();

let gateway: Gateway;
let control: { url: string };
let data: { url: string };
let api: Awaited<ReturnType<typeof gateway.admin>>;

/** Two Workers as `deploy --plane` arranges them, behind a third that stands for a zone's routes. */
function asPlanes(worker) {
  const plane = (name, role) => ({
    ...worker,
    name,
    bindings: { ...worker.bindings, AGW_HOST_ROLE: role },
    unsafeDirectSockets: [{ host: "127.0.0.1" }],
  });

  const objectsOfData = Object.entries(worker.durableObjects).map(([binding, object]) => [
    binding,
    { ...object, scriptName: "data" },
  ]);

  const origin = {
    name: "origin",
    modules: true,
    compatibilityDate: worker.compatibilityDate,
    serviceBindings: { CONTROL: "control", DATA: "data" },
    d1Databases: worker.d1Databases,
    script: `export default {
      fetch: (request, env) =>
        (new URL(request.url).pathname.startsWith("/api/hubs/") ? env.DATA : env.CONTROL)
          .fetch(request),
    };`,
  };

  return [
    origin,
    plane("data", "DataPlane"),
    { ...plane("control", "ControlPlane"), durableObjects: Object.fromEntries(objectsOfData) },
  ];
}

const pathOf = ({ projectId, conversationId }) =>
  `/api/projects/${projectId}/conversations/${conversationId}`;

beforeAll(async () => {
  gateway = await startGateway({}, asPlanes);
  control = { url: await gateway.urlOf("control") };
  data = { url: await gateway.urlOf("data") };
  api = await gateway.admin();
});
afterAll(() => gateway?.stop());

test("each plane is ready, and says which it is", async () => {
  const answers = [control, data].map((plane) =>
    createCaller(plane).raw("GET", "/api/health/ready"),
  );

  expect((await Promise.all(answers)).map(({ body }) => body)).toEqual([
    { status: "ready", hostProfile: "ControlPlane" },
    { status: "ready", hostProfile: "DataPlane" },
  ]);
});

test.each(["/api/server-info", "/api/auth/session", "/api/agents", "/openapi/v1.json", "/scalar"])(
  "only the control plane serves %s",
  async (path) => {
    const headers = { authorization: `Bearer ${api.key}` };
    const answers = await Promise.all(
      [control, data].map(({ url }) => fetch(url + path, { headers })),
    );

    expect(answers.map(({ status }) => status)).toEqual([200, 404]);
    expect((await answers[1].json()).title).toContain("DataPlane");
  },
);

test.each(["/api/hubs/exec", "/v1/models", "/mcp", "/.well-known/agents.json"])(
  "only the data plane serves %s",
  async (path) => {
    const [ofControl, ofData] = await Promise.all(
      [control, data].map(({ url }) => fetch(url + path)),
    );

    expect(await ofControl.json()).toMatchObject({ code: 4040101 });
    expect([400, 401, 405, 426]).toContain(ofData.status);
  },
);

test("a login of the control plane runs a turn on the data plane, and reads it back", async () => {
  const browser = await gateway.signIn();
  const hub = await openHub(gateway, browser);

  expect(await hub.run(await addAgent(browser, provider), "Hello")).toMatchObject({
    text: "You said: Hello",
  });

  const history = await browser.get(`${pathOf(hub)}/messages`);
  expect(JSON.stringify(history)).toContain("You said: Hello");
});

test("deleting a conversation on the control plane stops its turn on the data plane", async () => {
  const tap = createTap();
  provider.script({ text: tap });

  const hub = await openHub(gateway, api);
  const turnId = await hub.start(await addAgent(api, provider), "Go on and on");
  tap.send("On");
  await hub.until(() => hub.turn(turnId).text);

  let isStopped = false;
  provider.requests[0].closed.then(() => {
    isStopped = true;
  });
  await api.delete(pathOf(hub));

  await expect.poll(() => isStopped).toBe(true);
});

test("a key that the control plane revokes starts no further turn", async () => {
  const doomed = await gateway.admin();
  const agent = await addAgent(doomed, provider);
  const hub = await openHub(gateway, doomed);

  await (await gateway.signIn()).delete(`/api/auth/tokens/${doomed.keyId}`);

  await expect(hub.start(agent, "Hello")).rejects.toThrow();
  expect(provider.requests).toEqual([]);
});
