// An ACP agent's forms, as far as they are multiple-choice questions.

import { randomUUID } from "node:crypto";
import type {
  CreateElicitationRequest,
  CreateElicitationResponse,
} from "@agentclientprotocol/sdk/unstable";
import { z } from "zod";
import { type Asking, unlessWithdrawn } from "./permissions.ts";

const Choices = z.array(
  z.object({ const: z.string(), title: z.string(), description: z.string().nullish() }),
);

/** Choices without titles are shown as their values. */
const Values = z.array(
  z
    .string()
    .transform((value): z.output<typeof Choices>[number] => ({ const: value, title: value })),
);

const Form = z.object({
  toolCallId: z.string().nullish(),
  requestedSchema: z.object({
    properties: z.record(
      z.string(),
      z.object({
        title: z.string().nullish(),
        description: z.string().nullish(),
        oneOf: Choices.nullish(),
        enum: Values.nullish(),
        items: z.object({ anyOf: Choices.nullish(), enum: Values.nullish() }).optional(),
      }),
    ),
  }),
});

/** Claude Code follows each question with a field of this name, for an answer in the user's words. */
const ownWordsField = (name: string): string => `${name}_custom`;

/** The gateway refuses, with a warning, a form that comes to no questions that it can show. */
export async function askForm(
  { job, updates }: Asking,
  request: CreateElicitationRequest,
  withdrawal: AbortSignal,
): Promise<CreateElicitationResponse> {
  if (withdrawal.aborted) return { action: "cancel" };

  const { toolCallId, requestedSchema } = Form.safeParse(request).data ?? {};
  const properties = requestedSchema?.properties ?? {};
  const companions = Object.keys(properties).map(ownWordsField);

  const fields = Object.entries(properties)
    .filter(([name]) => !companions.includes(name))
    .map(([name, { title, description, items, ...single }]) => ({
      name,
      question: (description || request.message).trim(),
      header: title || "Question",
      multiSelect: items !== undefined,
      choices: single.oneOf ?? single.enum ?? items?.anyOf ?? items?.enum ?? [],
    }));

  const questions = fields.map(({ name: _, choices, ...question }) => ({
    ...question,
    options: choices.map(({ title, description }) => ({
      label: title,
      description: description || title,
    })),
  }));

  const askId = randomUUID();
  const callId = toolCallId ? updates.show({ toolCallId }).callId : askId;
  const asking = job.ask({ type: "questions", askId, callId, questions });
  const reply = await unlessWithdrawn(asking, withdrawal, job, request.message);
  if (!reply) return { action: "cancel" };

  const { answers } = reply;
  if (!answers) return { action: "decline" };

  const content: Record<string, string | string[]> = {};

  for (const { name, question, multiSelect, choices } of fields) {
    const answer = answers[question] ?? "";
    const choiceOf = (label: string): string | undefined =>
      choices.find(({ title }) => title.trim() === label.trim())?.const;

    const labels = multiSelect && choiceOf(answer) === undefined ? answer.split(",") : [answer];
    const values = labels.flatMap((label) => choiceOf(label) ?? []);

    if (values.length === labels.length) content[name] = multiSelect ? values : values.join();
    else if (ownWordsField(name) in properties) content[ownWordsField(name)] = answer;
    else return { action: "decline" };
  }

  return { action: "accept", content };
}
