// A chat completion request as the only turn of a conversation.

import type { RunnableAgent } from "../agents/runnable.ts";
import { attachmentOf, checkParts, newInput, withoutBlanks } from "../conversations/input.ts";
import type { Brief, EarlierMessage, Input } from "../conversations/records.ts";
import type { Caller } from "../platform/caller.ts";
import { AgwException } from "../platform/errors.ts";
import type { Services } from "../platform/services.ts";
import { createPartLoader, type GivenPart } from "../tools/web/file-addresses.ts";
import type { CompletionRequest, Message } from "./contracts.ts";

/** What the request adds to the agent's system prompt. Throws if the caller may add nothing. */
export function briefOf(
  { messages, response_format: format }: CompletionRequest,
  agent: RunnableAgent,
  caller: Caller,
): Brief {
  const instructions = messages
    .filter((message) => !isSpoken(message))
    .map(({ content }) => content.flatMap((part) => ("text" in part ? part.text : [])).join("\n"))
    .join("\n\n");
  const schema = format?.type === "json_schema" ? format.json_schema.schema : undefined;

  // Either would let a page's visitor speak as the agent's owner.
  if ((instructions || schema) && caller.externalId !== undefined) {
    throw new AgwException(
      "ScopeInsufficient",
      "An embedding token may send neither `system` or `developer` messages nor a `json_schema`.",
    );
  }

  // The agent's own schema says more than `json_object` does.
  const wantsAnyObject = format?.type === "json_object" && agent.responseSchema === null;

  return { instructions, responseSchema: wantsAnyObject ? { type: "object" } : schema };
}

/** Fetches the files that are given by address, so it comes after every other check. */
export async function loadMessages(
  services: Services,
  { messages }: CompletionRequest,
): Promise<{ input: Input; earlier: EarlierMessage[] }> {
  const spoken = messages.filter(isSpoken);
  const last = spoken.pop();
  if (last?.role !== "user") {
    throw new AgwException("InvalidParam", "messages: the last one must be the user's.");
  }

  const loadParts = createPartLoader(services);
  const earlier: EarlierMessage[] = [];

  for (const { role, content } of spoken) {
    const parts = withoutBlanks(await loadParts(content.map(toPart)));
    if (parts.length > 0) earlier.push({ ...newInput(parts), role });
  }

  // Front ends open with a greeting, or cut a long history anywhere. Some providers refuse that.
  if (earlier[0]?.role === "assistant") {
    const opening = newInput([{ type: "text", text: "(The conversation begins.)" }]);
    earlier.unshift({ ...opening, role: "user" });
  }

  return { input: newInput(checkParts(await loadParts(last.content.map(toPart)))), earlier };
}

function isSpoken(message: Message): message is Message & Pick<EarlierMessage, "role"> {
  return message.role === "user" || message.role === "assistant";
}

function toPart(part: Message["content"][number]): GivenPart {
  switch (part.type) {
    case "text":
      return part;
    case "refusal":
      return { type: "text", text: part.refusal };
    case "image_url":
      return {
        type: "address",
        url: part.image_url.url,
        name: "image",
        mediaType: "image/unknown",
      };
    case "file":
      return attachmentOf(part.file.file_data, part.file.filename);
  }
}
