import type { Answer, Interaction } from "../conversations/interactions.ts";
import { ofType, type StoredRecord } from "../conversations/records.ts";
import { AgwException } from "../platform/errors.ts";
import { canonicalJson } from "../platform/json.ts";
import { pendingInteractions } from "./open-ends.ts";
import { checkConfirmation } from "./tools/mode.ts";
import { checkAnswers } from "./tools/questions.ts";

/** Gives the record of a valid first answer, and none for its repeat. Anything else is refused. */
export function acceptAnswer(
  records: StoredRecord[],
  given: Answer,
  messageId: string,
): StoredRecord[] {
  const { interactionId } = given;
  const request = ofType(records, "interaction").find(
    ({ interaction }) => interaction.interactionId === interactionId,
  );
  const earlier = ofType(records, "answer").find(
    ({ answer }) => answer.interactionId === interactionId,
  );

  if (!request || !(earlier || pendingInteractions(records).includes(request))) {
    throw new AgwException(
      "HumanInteractionNotFound",
      "That request is not waiting for an answer.",
    );
  }

  const answer = check(request.interaction, given);

  if (!earlier) return [{ type: "answer", messageId, answer }];
  if (canonicalJson(earlier.answer) === canonicalJson(answer)) return [];

  throw new AgwException(
    "DurableExecutionConflict",
    "That request already has a different answer.",
  );
}

/** Gives the answer without anything that its request has no use for. */
function check(interaction: Interaction, answer: Answer): Answer {
  if (answer.kind !== interaction.kind) {
    throw new AgwException(
      "InvalidParam",
      `That request takes a response of kind ${interaction.kind}.`,
    );
  }
  if (answer.kind !== "user-input" || interaction.kind !== "user-input") return answer;
  if (answer.cancelled) return { ...answer, responseData: undefined };

  const responseData =
    interaction.inputKind === "questions"
      ? checkAnswers(interaction.payload, answer.responseData)
      : checkConfirmation(answer.responseData);

  return { ...answer, responseData };
}
