// A transcript as the messages of a request, valid for every provider.

import { textOf } from "../../../conversations/input.ts";
import type { BlobRef, InputPart } from "../../../conversations/records.ts";
import { MiB } from "../../../platform/bytes.ts";
import { toToolName } from "../../../tools/names.ts";
import type { FilePart, ModelMessage, TextPart } from "../../models/model.ts";
import { clip, estimateTokens } from "../../tokens.ts";
import { parseArguments } from "../../tools/tool.ts";
import type { RunningTurn } from "../engine.ts";
import { type AgentModel, inputBudget } from "./agent.ts";
import type { AgentPassage, Passage, Transcript, UserPassage } from "./transcript.ts";

/** Older images and PDFs are left out of a request beyond these. Providers refuse at about twice. */
const maxFileLength = 16 * MiB;
const maxFiles = 50;

const maxResultTokens = 25_000;

/** About what providers charge for a large image. A PDF's pages cannot be told from its size. */
const tokensPerFile = 1600;

type StoredFile = InputPart<BlobRef> & { type: "file" };

/** The images and PDFs that fit a request, from the passages that `include` picks. */
export function pickFiles(
  { passages }: Transcript,
  include: (passage: UserPassage) => boolean,
): Set<StoredFile> {
  const files = passages
    .flatMap((passage) => (passage.role === "user" && include(passage) ? passage.parts : []))
    .filter((part): part is StoredFile => part.type === "file" && !isText(part));

  let length = 0;
  const fits = ({ data }: StoredFile): boolean => {
    length += data.length;
    return length <= maxFileLength;
  };

  return new Set(files.reverse().slice(0, maxFiles).filter(fits));
}

export function toMessages(
  turn: RunningTurn,
  model: AgentModel,
  { summary, passages }: Transcript,
  files: Set<StoredFile>,
): ModelMessage[] {
  function toPart(part: InputPart<BlobRef>): TextPart | FilePart {
    if (part.type === "text") return part;

    const { name, mediaType, data } = part;

    if (files.has(part)) {
      return {
        type: "file",
        name,
        mediaType,
        // A request lives as long as its reply streams, and must not hold its files all that time.
        get base64(): string {
          return turn.readFile(data);
        },
      };
    }

    const content = isText(part) ? textOf(turn.readFile(data)) : "[No longer shown.]";
    return { type: "text", text: `<file name=${JSON.stringify(name)}>\n${content}\n</file>` };
  }

  const messages = passages.flatMap((passage): ModelMessage[] =>
    passage.role === "user"
      ? [{ role: "user", parts: passage.parts.map(toPart) }]
      : agentMessages(passage, model),
  );

  if (summary === undefined) return messages;

  const text = `A summary of the conversation so far:\n\n${summary}`;
  return [{ role: "user", parts: [{ type: "text", text }] }, ...messages];
}

function agentMessages(passage: AgentPassage, model: AgentModel): ModelMessage[] {
  const { text, replay } = passage;

  const calls = passage.calls.map(({ call }) => ({
    id: call.callId,
    name: toToolName(call.name),
    arguments: JSON.stringify(parseArguments(call.arguments) ?? {}),
  }));

  const results = passage.calls.map(
    ({ call, result }): ModelMessage => ({
      role: "tool",
      callId: call.callId,
      name: toToolName(call.name),
      content: clip(result?.content ?? "", resultBudget(passage, model), result?.whole?.length),
      isError: result?.isError ?? true,
    }),
  );

  const ownReplay = replay?.key === model.replayKey ? replay.value : undefined;

  return [{ role: "assistant", text, calls, replay: ownReplay }, ...results];
}

/** The results of one step together leave room for the rest of the request. */
function resultBudget({ calls }: AgentPassage, model: AgentModel): number {
  return Math.min(maxResultTokens, inputBudget(model) / 3 / calls.length);
}

export function estimatePassage(passage: Passage, model: AgentModel): number {
  const sizes =
    passage.role === "user"
      ? passage.parts.map(estimatePart)
      : passage.calls.map(
          ({ call, result }) =>
            estimateTokens(call.arguments) +
            Math.min(estimateTokens(result?.content ?? ""), resultBudget(passage, model)),
        );

  const text = passage.role === "user" ? 0 : estimateTokens(passage.text);

  return sizes.reduce((sum, size) => sum + size, text + 4);
}

function estimatePart(part: InputPart<BlobRef>): number {
  if (part.type === "text") return estimateTokens(part.text);

  // Base64 takes 4 characters for 3 bytes.
  return isText(part) ? Math.ceil(part.data.length / 5) : tokensPerFile;
}

function isText({ mediaType }: StoredFile): boolean {
  return mediaType === "text/plain";
}

/** A passage as prose, for a model that is to summarise it. */
export function toProse(turn: RunningTurn, passage: Passage, maxTokens: number): string {
  if (passage.role === "user") {
    const parts = passage.parts.map((part) => {
      if (part.type === "text") return part.text;

      return `[File ${part.name}]${isText(part) ? `\n${textOf(turn.readFile(part.data))}` : ""}`;
    });

    return clip(`User: ${parts.join("\n")}`, maxTokens);
  }

  const share = maxTokens / (passage.calls.length + 1);
  const calls = passage.calls.map(({ call, result }) => {
    const lead = `Tool call ${call.name}(${call.arguments}) gave: `;

    return clip(lead + result?.content, share, result?.whole && lead.length + result.whole.length);
  });

  return [clip(`Assistant: ${passage.text}`, share), ...calls].join("\n");
}
