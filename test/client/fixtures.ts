import { onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { createTap, useFakeProvider } from "../support/fake-provider/index.ts";
import { useGateway } from "../support/gateway.ts";
import { addAgent } from "../support/hub.ts";
import { builtIn } from "../turns/fixtures.ts";
import { startProxy } from "./proxy.ts";

const tools = builtIn("ask_user_question", "todo", "mode");

export const withApproval = { toolPolicies: { todos_get_all: "ask" } };
export const readingTodos = { calls: [{ name: "todos_get_all" }] };

export function open(client, options?) {
  const conversation = client.conversation(options);
  onTestFinished(conversation.close);

  return conversation;
}

/** One gateway and one provider for all tests of a file. */
export function useClients() {
  const server = useGateway();
  const provider = useFakeProvider();

  /** A new agent, and a client that reaches the gateway through a proxy. */
  async function setUp({ agent = {}, ...options } = {}) {
    const proxy = await startProxy(server.gateway);
    const client = createClient({ url: proxy.url, key: server.api.key, ...options });
    const { id: agentId } = await addAgent(server.api, provider, { tools, ...agent });

    return {
      proxy,
      client,
      agentId,
      run: (more = {}) => client.run({ agentId, input: "Hi", ...more }),
    };
  }

  /** The next reply, which the test lets out piece by piece after its first. */
  function scriptTap(first, ...laterReplies) {
    const tap = createTap();
    provider.script({ text: tap }, ...laterReplies);
    tap.send(first);

    return tap;
  }

  return { server, provider, setUp, scriptTap };
}
