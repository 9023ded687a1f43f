import { randomUUID } from "node:crypto";
import { createTap, useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent, openHub } from "../support/hub.ts";
import { builtIn, calling, requestsOf, respond } from "../turns/fixtures.ts";

export const notFound = { code: 4040007 };

export const textsOf = (messages) => messages.map(({ contents }) => contents[0].content);

export function useConversations() {
  const server = useGateway();
  const provider = useFakeProvider();

  /** A new user with an agent that echoes, and a project. */
  async function setUp(agentFields = {}) {
    const user = await server.gateway.addUser();
    const tools = builtIn("ask_user_question");
    const agent = await addAgent(user, provider, { tools, ...agentFields });
    const project = await user.post("/api/projects", { name: randomUUID() });
    const list = `/api/projects/${project.id}/conversations`;

    /** A conversation with one finished turn for each input. */
    async function converse(inputs = [], settings = {}) {
      const hub = await openHub(server.gateway, user, { projectId: project.id, ...settings });
      const turns = [];
      for (const input of inputs) turns.push(await hub.run(agent, input));

      const { projectId, conversationId: id } = hub;
      return { hub, turns, id, path: `/api/projects/${projectId}/conversations/${id}` };
    }

    /** Starts a turn whose model has sent one word, and sends more only through the tap. */
    async function startSlowly({ hub }) {
      const tap = createTap();
      provider.script({ text: tap }, "Done.");
      const turnId = await hub.start(agent, "Go");

      tap.send("Well");
      await hub.until(() => hub.turn(turnId).text);

      return { turnId, tap, request: provider.requests.at(-1) };
    }

    /** Starts a turn that waits for an answer. */
    async function startAsking({ hub }) {
      const options = ["Tea", "Milk"].map((label) => ({ label, description: label }));
      const questions = [{ question: "Which?", header: "Drink", options }];
      provider.script(calling(["ask_user_question", { questions }]), "Done.");

      const turnId = await hub.start(agent, "Ask me");
      const [request] = await requestsOf(hub, turnId);
      const responseData = { answers: { "Which?": "Tea" } };

      return { turnId, request, answer: (on) => respond(on, request, { responseData }) };
    }

    return { user, agent, project, list, converse, startSlowly, startAsking };
  }

  return { server, provider, setUp };
}
