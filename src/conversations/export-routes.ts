import { z } from "zod";
import { toByteStream } from "../platform/json-lines.ts";
import { route } from "../platform/route.ts";
import { type ConversationDetails, ConversationExport, ConversationParams } from "./contracts.ts";
import { findConversation } from "./lookup.ts";
import { messageInMarkdown, titleInMarkdown } from "./markdown.ts";
import { callConversation } from "./object.ts";
import { type NumberedMessage, toDetails } from "./views.ts";
import { readWholeHistory } from "./whole-history.ts";

type Pages = AsyncIterable<NumberedMessage[]>;

async function* writeJson(details: ConversationDetails, pages: Pages): AsyncGenerator<string> {
  let separator = "\n";
  yield `{"conversation":${JSON.stringify(details)},"messages":[`;

  for await (const page of pages) {
    if (page.length === 0) continue;

    yield separator + page.map(({ message }) => JSON.stringify(message)).join(",\n");
    separator = ",\n";
  }

  yield "\n]}\n";
}

async function* writeMarkdown(details: ConversationDetails, pages: Pages): AsyncGenerator<string> {
  yield titleInMarkdown(details.title);

  for await (const page of pages) {
    yield page.map(({ message }) => messageInMarkdown(message)).join("");
  }
}

const formats = {
  json: { write: writeJson, mediaType: "application/json", extension: "json" },
  markdown: { write: writeMarkdown, mediaType: "text/markdown", extension: "md" },
};

const exportConversation = route(
  {
    operationId: "exportConversation",
    method: "get",
    path: "/api/projects/{projectId}/conversations/{conversationId}/export",
    summary: "Download a whole conversation as JSON or Markdown",
    description: "JSON holds the attachments. Markdown only names them.",
    access: "run",
    params: ConversationParams,
    query: z.object({ format: z.enum(["json", "markdown"]).default("json") }),
    responses: {
      200: {
        description: "The file, without an envelope.",
        content: {
          "application/json": { schema: ConversationExport },
          "text/markdown": { schema: z.string() },
        },
      },
    },
    errors: ["ResourceNotFound"],
  },
  async ({ env, database, caller, params, query }) => {
    const { write, mediaType, extension } = formats[query.format];
    const { key, row } = await findConversation(database, caller, params);
    const details = toDetails(row, await callConversation(env, key, "details"));

    return new Response(toByteStream(write(details, readWholeHistory(env, key)), String), {
      headers: {
        "content-type": `${mediaType}; charset=utf-8`,
        "content-disposition": `attachment; filename="conversation-${row.id}.${extension}"`,
        "cache-control": "no-store",
      },
    });
  },
);

export const exportRoutes = [exportConversation];
