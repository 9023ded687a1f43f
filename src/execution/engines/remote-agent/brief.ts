// What a caller asks of a remote agent beyond their input, and the check that it was heeded.

import { Part } from "@a2a-js/sdk";
import { ofType } from "../../../conversations/records.ts";
import { AgwException } from "../../../platform/errors.ts";
import type { RunningTurn } from "../engine.ts";
import { checkJsonAnswer, hasResult } from "../json-answer.ts";
import { openingParts } from "../opening.ts";
import { turnResult } from "../records.ts";

/** The parts of a turn's first message to a remote agent. */
export function firstMessage(turn: RunningTurn): Part[] {
  return openingParts(turn, ofType(turn.records(), "brief")[0]?.responseSchema).map((part) =>
    Part.fromJSON(
      part.type === "text"
        ? { text: part.text }
        : { raw: part.data, filename: part.name, mediaType: part.mediaType },
    ),
  );
}

/** If the caller has asked for JSON, the answer must be that. */
export async function giveResult(turn: RunningTurn, answer: string): Promise<void> {
  const records = turn.records();
  const schema = ofType(records, "brief")[0]?.responseSchema;
  if (!schema || hasResult(records)) return;

  const checked = await checkJsonAnswer(answer, schema);
  if ("problem" in checked) {
    throw new AgwException(
      "ResultInvalid",
      `The remote agent's answer does not satisfy the response schema. ${checked.problem}`,
    );
  }

  await turn.commit(turnResult("json", checked.json));
}
