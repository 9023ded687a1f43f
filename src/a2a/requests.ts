// Approvals and questions. A program reads and answers them as data, and a person or a model in words.

import type { Message, Part } from "@a2a-js/sdk";
import { Answer, type Interaction } from "../conversations/interactions.ts";
import { Questions } from "../execution/tools/questions.ts";
import { bind } from "../platform/binding.ts";
import { AgwException } from "../platform/errors.ts";
import { isJsonObject } from "../platform/json.ts";
import { dataPart, textPart } from "./parts.ts";

const yes = /^(yes|y|ok|okay|approve|approved|allow)[.!]?$/i;
const no = /^(no|n|deny|denied|reject|rejected)[.!]?$/i;

/** The text is about the first request, which a reply in words answers. */
export function requestParts(pending: Interaction[]): Part[] {
  return [...pending.slice(0, 1).map(inWords).map(textPart), ...pending.map(dataPart)];
}

function inWords(request: Interaction): string {
  if (request.kind === "tool-approval") {
    return `${request.prompt} Its arguments are ${JSON.stringify(request.arguments)}. Reply yes or no.`;
  }
  if (request.inputKind === "mode-change") return `${request.prompt} Reply yes or no.`;

  return Questions.parse(request.payload)
    .questions.flatMap(({ question, options }) => [
      question,
      ...options.map(({ label, description }) => `- ${label}: ${description}`),
    ])
    .join("\n");
}

/** The data parts that are answers: the hub's `response`, bare or under that name. */
export function answersIn({ parts }: Message): Answer[] {
  return parts.flatMap(({ content }) => {
    const data: unknown = content?.$case === "data" && content.value;
    const response = isJsonObject(data) && isJsonObject(data.response) ? data.response : data;

    return isJsonObject(response) && "interactionId" in response ? bind(Answer, response) : [];
  });
}

export function answerInWords(request: Interaction, { parts }: Message): Answer {
  const { interactionId } = request;
  const texts = parts.map(({ content }) => (content?.$case === "text" ? content.value : undefined));
  const text = texts.join("\n").trim();

  if (texts.includes(undefined) || text === "") throw notAnAnswer("Reply with text alone");

  if (request.kind === "user-input" && request.inputKind === "questions") {
    const { questions } = Questions.parse(request.payload);
    const answers = Object.fromEntries(questions.map(({ question }) => [question, text]));

    return { kind: "user-input", interactionId, cancelled: false, responseData: { answers } };
  }

  // Anything more, such as "yes, but not today", must not pass for consent.
  const agrees = yes.test(text);
  if (!agrees && !no.test(text)) throw notAnAnswer("Reply with just yes or no");

  return request.kind === "tool-approval"
    ? { kind: "tool-approval", interactionId, approved: agrees, scope: "Once" }
    : { kind: "user-input", interactionId, cancelled: false, responseData: { confirmed: agrees } };
}

function notAnAnswer(advice: string): AgwException {
  return new AgwException(
    "InvalidParam",
    `The task waits for an answer. ${advice}, or with a data part that has the interactionId.`,
  );
}
