// One rotation from start to end, so these tests run in order.
import { expect, test } from "vitest";
import { createVault, sealedValuesIn } from "../../src/platform/vault.ts";
import { useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { agw, failure, reaching, success } from "./command.ts";

const oldSecret = "the root secret that has been leaked";
const newSecret = "the root secret that takes its place";

const server = useGateway({ AGW_SECRET: oldSecret });
const provider = useFakeProvider();

let user: Awaited<ReturnType<typeof server.gateway.addUser>>;
let agent: { id: string };

const reencrypt = () => agw(["reencrypt"], { env: reaching(server) });

const runTurn = async () => (await openHub(server.gateway, user)).run(agent, "Hello");

test("without the previous secret, the turn and the command both name what is missing", async () => {
  user = await server.gateway.addUser();
  agent = await addAgent(user, provider, {
    provider: { headers: { "x-team": "blue" } },
    environmentVariables: { ONE: "first", TWO: "$& second" },
  });

  await server.gateway.restart({ AGW_SECRET: newSecret });

  expect(await runTurn().then(({ error }) => error, String)).toContain("AGW_PREVIOUS_SECRET");
  expect(await reencrypt()).toEqual(failure("AGW_PREVIOUS_SECRET opens: 4"));
});

test("with it, turns go on while every user's secrets are encrypted again", async () => {
  await server.gateway.restart({ AGW_SECRET: newSecret, AGW_PREVIOUS_SECRET: oldSecret });

  expect(await runTurn()).toMatchObject({ status: "completed" });
  expect((await user.send("POST", "/api/secrets/reencrypt")).status).toBe(403);
  expect(await reencrypt()).toEqual(success("Secrets encrypted again: 4"));
});

test("afterwards the previous secret is not needed", async () => {
  await server.gateway.restart({ AGW_SECRET: newSecret });

  const [[stored]] = await server.gateway.query("select environment_variables from agents");
  const values = sealedValuesIn(stored).map(createVault({ root: newSecret }).open);

  expect(await Promise.all(values)).toEqual(["first", "$& second"]);
  expect(await runTurn()).toMatchObject({ status: "completed" });
  expect(provider.requests[0].headers["x-team"]).toBe("blue");
});

test.each([
  [{}, "No gateway. Start one"],
  [{ AGW_URL: "ftp://localhost" }, "AGW_URL cannot be used. (That is not a gateway's address"],
  [{ AGW_URL: "http://agents.example.com" }, "AGW_URL cannot be used. (Use https://"],
  [{ AGW_URL: " Agents.Example.com/ " }, "an API key of https://agents.example.com,"],
])("with %j the command says how to name the gateway", async (env, message) => {
  expect(await agw(["reencrypt"], { env })).toEqual(failure(message));
});
