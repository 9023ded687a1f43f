import type { Client, Schemas } from "../../client/index.ts";
import { CommandError } from "../failure.ts";
import { connectWithKey } from "../gateway.ts";
import { findAgent } from "../names.ts";
import { chooseOne } from "../terminal/prompts.ts";
import { canAsk } from "../terminal/streams.ts";
import { Chat } from "../turns/chat.ts";
import { settingsOf, type TurnOptions } from "../turns/options.ts";

export async function chat(name: string | undefined, options: TurnOptions): Promise<void> {
  if (!canAsk()) throw new CommandError("agw chat needs a terminal. In a script, use agw run.");

  const client = await connectWithKey();
  const settings = await settingsOf(client, options);
  const agent = await (name === undefined ? chooseAgent(client) : findAgent(client, name));

  const talk = new Chat(client.conversation(settings), agent.id);
  talk.mode = options.plan ? "plan" : undefined;
  talk.view.note(`Chat with ${agent.name}. /help lists the commands, and Ctrl-D leaves.`);

  await talk.hold();
}

async function chooseAgent(client: Client): Promise<Schemas["AgentListItem"]> {
  const agents = await client.get("/api/agents");
  const [first, second] = agents;

  if (!first) throw new CommandError("You have no agent. Add one in the console or by agw apply.");
  if (!second) return first;

  return chooseOne(
    "Which agent?",
    agents.map((agent) => ({ value: agent, label: agent.name, hint: agent.description })),
  );
}
