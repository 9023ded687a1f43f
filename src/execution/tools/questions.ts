import { z } from "zod";
import { bind } from "../../platform/binding.ts";
import { AgwException } from "../../platform/errors.ts";
import { type LocalResult, type LocalTool, parametersOf, type Question } from "./tool.ts";

const text = (maxLength: number): z.ZodString => z.string().trim().min(1).max(maxLength);
const areUnique = (texts: string[]): boolean => new Set(texts).size === texts.length;

const Option = z.object({
  label: text(200).describe("A few words."),
  description: text(1000).describe("What choosing it means."),
});

const Choice = z.object({
  question: text(2000),
  header: text(100).describe("A tag of at most 12 characters."),
  multiSelect: z.boolean().default(false),
  options: z
    .array(Option)
    .min(2)
    .max(4)
    .refine((options) => areUnique(options.map(({ label }) => label)), "labels must differ"),
});

export const Questions = z.object({
  questions: z
    .array(Choice)
    .min(1)
    .max(4)
    .refine((questions) => areUnique(questions.map(({ question }) => question)), "must differ"),
});

const Note = z.string().max(10_000).nullish();

const Answers = z.object({
  answers: z.record(z.string(), text(10_000)),
  annotations: z.record(z.string(), z.object({ preview: Note, notes: Note })).nullish(),
});

export function toQuestion(payload: z.output<typeof Questions>): Question {
  const prompt = payload.questions.map(({ question }) => question).join("\n");

  return { inputKind: "questions", prompt, payload };
}

/** Throws unless the response answers each question of the payload, and no other. */
export function checkAnswers(payload: unknown, responseData: unknown): z.output<typeof Answers> {
  const asked = Questions.parse(payload).questions.map(({ question }) => question);
  const response = bind(z.object({ responseData: Answers }), { responseData }).responseData;

  const missing = asked.find((question) => !Object.hasOwn(response.answers, question));
  const unknown = Object.keys({ ...response.answers, ...response.annotations }).find(
    (question) => !asked.includes(question),
  );

  if (missing !== undefined) {
    throw new AgwException("InvalidParam", `There is no answer to: ${missing}`);
  }
  if (unknown !== undefined) {
    throw new AgwException("InvalidParam", `This was not asked: ${unknown.slice(0, 200)}`);
  }

  return response;
}

export function questionTools(): LocalTool[] {
  return [
    {
      kind: "local",
      name: "ask_user_question",
      description:
        "Asks the user one to four multiple-choice questions, and waits for the answers. Use it " +
        "when a choice is theirs to make. They can always type an answer of their own, so offer " +
        'no "Other" option.',
      parameters: parametersOf(Questions),
      approval: "never",
      isPlanSafe: true,

      question: (values) => toQuestion(bind(Questions, values)),

      apply({ values, response }): LocalResult {
        const payload = bind(Questions, values);
        const cancelled = response === undefined;
        const { answers, annotations } = cancelled
          ? { answers: {}, annotations: {} }
          : checkAnswers(payload, response);

        const summary = cancelled
          ? "The user gave no answer. Go on as you judge best, and do not ask again."
          : "The user has answered. Go on with these answers.";

        // AGW's clients draw the answered card from this.
        return {
          content: JSON.stringify({
            ...payload,
            answers,
            annotations: annotations ?? {},
            cancelled,
            summary,
          }),
        };
      },
    },
  ];
}
