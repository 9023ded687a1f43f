import { createTap, useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";

export const usage = { input: 1000, output: 100 };
export const answer = { text: "Done.", usage };
/** The model is told that there is no such tool, and takes another step. */
export const step = { calls: [{ name: "look_up" }], usage };

export function useUsage() {
  const server = useGateway();
  const provider = useFakeProvider();

  /** A new user whose agent's every call takes 1,100 tokens and costs 0.003. */
  async function setUp({ budget, isPriced = true, api, ...fields } = {}) {
    const user = api ?? (await server.gateway.addUser());
    const agent = await addAgent(user, provider, fields);
    const prices = { inputPrice: 2, outputPrice: 10, cacheRead: 0, cacheWrite: 0, rpsLimit: 0 };

    if (isPriced) await user.put(`/api/model-providers/${agent.modelProviderId}`, prices);
    if (budget) await setBudget(user, budget);
    provider.script(answer);

    const open = (settings?) => openHub(server.gateway, user, settings);
    const hub = await open();
    const path = `/api/projects/${hub.projectId}/conversations/${hub.conversationId}`;

    return { user, agent, hub, open, path, used: async () => (await user.get("/api/usage")).sum };
  }

  const setBudget = (user, limits) =>
    server.api.put("/api/budgets", { scope: "user", id: user.userId, ...limits });

  const turnsWhere = async (query) => (await server.api.get(`/api/turns?${query}`)).items;

  /** Starts a turn whose model has sent one word, and sends more only through the tap. */
  async function startSlowly(hub, agent, turnId?) {
    const tap = createTap();
    provider.script({ text: tap, usage }, answer);
    const id = await hub.start(agent, "Go", turnId);

    tap.send("Well");
    await hub.until(() => hub.turn(id).text);

    return { id, tap };
  }

  return { server, provider, setUp, setBudget, turnsWhere, startSlowly };
}
