import {
  type Conversation,
  eventsOf,
  type Schemas,
  type TurnPosition,
} from "../../client/index.ts";
import { CommandError } from "../failure.ts";
import { connectWithKey } from "../gateway.ts";
import { canAsk } from "../terminal/streams.ts";
import { oneLine } from "../terminal/text.ts";
import { Chat } from "../turns/chat.ts";
import { findConversation } from "../turns/conversations.ts";
import { settingsOf, type TurnOptions } from "../turns/options.ts";
import { TurnView } from "../turns/view.ts";

const messagesShown = 20;

export async function attach(given: string | undefined, options: TurnOptions): Promise<void> {
  const client = await connectWithKey();
  const { projectId, conversationId, title } = await findConversation(client, given);
  const path = { projectId, conversationId };

  const [{ resumeState }, history] = await Promise.all([
    client.get("/api/projects/{projectId}/conversations/{conversationId}", { path }),
    client.get("/api/projects/{projectId}/conversations/{conversationId}/messages", {
      path,
      query: { direction: "older", pageSize: messagesShown, turnInputs: false },
    }),
  ]);

  const conversation = client.conversation({ ...(await settingsOf(client, options)), ...path });
  const agentId = canAsk() ? resumeState?.targetId : undefined;
  const talk = agentId === undefined ? undefined : new Chat(conversation, agentId);
  const view = talk?.view ?? new TurnView({ isLive: true });

  view.note(`${oneLine(title)}${history.hasMore ? ` (the last ${messagesShown} messages)` : ""}`);
  showHistory(view, history);

  if (talk) await talk.hold(history.activeTurn);
  else if (history.activeTurn) await lookOn(conversation, history.activeTurn, view);
}

function showHistory(view: TurnView, { items, activeTurn }: Schemas["HistoryPage"]): void {
  for (const event of items.flatMap(eventsOf)) {
    if (event.type === "error") view.note(event.text, "red");
    else view.show(event);
  }

  // An open turn goes on in the very line where its history ends.
  if (!activeTurn) view.endLine();
}

/** Without a terminal this only reads: it answers nothing, and ending it does not stop the turn. */
async function lookOn(
  conversation: Conversation,
  position: TurnPosition,
  view: TurnView,
): Promise<void> {
  const turn = conversation.follow(position);
  let hasReader = true;

  process.stdout.on("error", () => {
    hasReader = false;
    turn.close();
  });

  try {
    for await (const event of turn) {
      if (event.type !== "interaction") view.show(event);
      else view.note(`Waiting for a person: ${event.interaction.prompt}`);
    }

    if (hasReader && (await turn.result()).status === "interrupted") {
      throw new CommandError("The turn was stopped.");
    }
  } finally {
    view.endLine();
    conversation.close();
  }
}
