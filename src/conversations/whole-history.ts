import type { Env } from "../platform/env.ts";
import { type ConversationKey, callConversation, type MessagePage } from "./object.ts";
import { type NumberedMessage, toNumberedMessages } from "./views.ts";

/** An invocation may make as few as 1,000 calls. A page's size in memory is capped besides. */
const messagesPerCall = 1000;

/** Every message of a conversation, or of one turn. It holds one page at a time. */
export async function* readWholeHistory(
  env: Env,
  key: ConversationKey,
  turnId?: string,
): AsyncGenerator<NumberedMessage[]> {
  const read = (cursor: number | undefined): Promise<MessagePage> =>
    callConversation(env, key, "messages", {
      direction: "newer",
      cursor,
      limit: messagesPerCall,
      turnId,
      omitsTurnInputs: true,
    });

  let page = await read(undefined);
  const first = page.turns[0]?.turn;
  yield toNumberedMessages(key.conversationId, page);
  if (!first || !page.hasMore) return;

  while (page.hasMore) {
    page = await read(page.messages.at(-1)?.number);
    yield toNumberedMessages(key.conversationId, page);
  }

  // After a clear the pages just end, or go on with other turns. That must not pass for the whole.
  const before = first.firstMessage + 1;
  const [still] = await callConversation(env, key, "turns", { before, limit: 1 });
  if (still?.startTime !== first.startTime) {
    throw new Error("The conversation was cleared or deleted while it was being read.");
  }
}
