// How a turn with a response schema ends: its answer is checked, and sent back if it is wrong.

import { ofType, type StoredRecord } from "../../conversations/records.ts";
import { AgwException } from "../../platform/errors.ts";
import type { JsonSchema } from "../models/model.ts";
import type { RunningTurn } from "./engine.ts";
import { turnResult } from "./records.ts";

const maxRepairs = 2;
const maxProblemsShown = 8;

/** Models often fence their JSON even when told not to. */
const fenced = /^```\w*[^\S\n]*\n(.*)```$/s;

export interface FinalAnswer {
  messageId: string;
  text: string;
}

export function hasResult(records: StoredRecord[]): boolean {
  return records.some(({ type }) => type === "result");
}

export function isRepairing(records: StoredRecord[]): boolean {
  const spoken = records.findLast((record) => record.type === "steer" || isRepair(record));

  return spoken?.type === "nudge";
}

function isRepair(record: StoredRecord): boolean {
  return record.type === "nudge" && record.reason === "repair";
}

/** Gives false if the agent must answer again, as the last record then tells it. */
export async function giveJson(
  turn: RunningTurn,
  schema: JsonSchema,
  answer: FinalAnswer,
): Promise<boolean> {
  const checked = await checkJsonAnswer(answer.text, schema);

  if ("json" in checked) {
    await turn.commit(turnResult("json", checked.json, answer.messageId));
    return true;
  }

  if (ofType(turn.records(), "nudge").filter(isRepair).length >= maxRepairs) {
    throw new AgwException(
      "ResultInvalid",
      `After ${maxRepairs + 1} tries the answer does not satisfy the response schema. ${checked.problem}`,
    );
  }

  const text = `That answer does not satisfy the JSON Schema. ${checked.problem}\nAnswer again, with the whole JSON and nothing else.`;
  await turn.commit({ type: "nudge", reason: "repair", text });

  return false;
}

/** The JSON that an answer holds, as its text, or else what is wrong with it. */
export async function checkJsonAnswer(
  answer: string,
  schema: JsonSchema,
): Promise<{ json: string } | { problem: string }> {
  const json = (fenced.exec(answer.trim())?.[1] ?? answer).trim();
  let value: unknown;

  try {
    value = JSON.parse(json);
  } catch (error) {
    return { problem: `It is not JSON: ${(error as SyntaxError).message}` };
  }

  const problems = await validate(value, schema);

  return problems.length === 0
    ? { json }
    : { problem: problems.slice(-maxProblemsShown).join(" ") };
}

async function validate(value: unknown, schema: JsonSchema): Promise<string[]> {
  const { Validator } = await import("@cfworker/json-schema");
  const draft = /draft-0([467])/.exec(String(schema.$schema))?.[1];

  try {
    // The validator marks up the schema that it is given.
    const copy = structuredClone(schema);
    const { errors } = new Validator(
      copy,
      draft === "4" ? "4" : draft ? "7" : "2020-12",
      false,
    ).validate(value);

    return errors.map(({ instanceLocation, error }) => `At ${instanceLocation}: ${error}`);
  } catch (error) {
    const [reason] = (error as Error).message.split("\n");

    throw new AgwException("ResultInvalid", `The response schema cannot be applied: ${reason}`);
  }
}
