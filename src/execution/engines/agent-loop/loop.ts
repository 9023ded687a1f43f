import type { StoredRecord } from "../../../conversations/records.ts";
import { AgwException } from "../../../platform/errors.ts";
import { newId } from "../../../platform/ids.ts";
import { ModelError } from "../../models/model.ts";
import { closeOpenRequest, countSteps, waitingSteers } from "../../open-ends.ts";
import type { Ending, RunningTurn } from "../engine.ts";
import { hasResult } from "../json-answer.ts";
import type { Agent } from "./agent.ts";
import { settleCalls } from "./calls.ts";
import { conclude } from "./result.ts";
import { createStepper } from "./step.ts";
import { finalAnswer } from "./transcript.ts";

/** The gateway's own engine. Each round reads the records, and does the one thing that is due. */
export async function runAgent(turn: RunningTurn, agent: Agent): Promise<Ending> {
  const takeStep = createStepper(turn, agent);

  if (hasResult(turn.records())) return "completed";
  await mendCutOffReply(turn);

  try {
    while (true) {
      if ((await settleCalls(turn, agent.tools)) === "waiting") return "waiting";

      const steps = countSteps(turn.records());
      if (steps < agent.maxSteps) await deliverSteers(turn, steps);

      const answer = finalAnswer(turn.records());
      if (answer && (await conclude(turn, agent, answer))) return "completed";

      if (steps >= agent.maxSteps) {
        throw new AgwException(
          "StepLimitReached",
          `The agent has not finished within its limit of ${agent.maxSteps} steps.`,
        );
      }

      await takeStep();
    }
  } catch (error) {
    throw error instanceof ModelError ? toException(error) : error;
  }
}

/** What was shown before a crash stays. Newer models refuse a prefilled reply, hence the nudge. */
async function mendCutOffReply(turn: RunningTurn): Promise<void> {
  const records = turn.records();
  const closing = closeOpenRequest(records);
  const spoken = records.findLast(({ type }) => ["text", "call", "steer", "nudge"].includes(type));

  // The crash may also have come between a reply that broke off and the turn's failure.
  if (spoken?.type === "text" && !finalAnswer(records)) {
    closing.push({
      type: "nudge",
      reason: "continue",
      text: "Your reply was cut off. Go on from its last character, and repeat nothing.",
    });
  }

  if (closing.length > 0) await turn.commit(...closing);
}

async function deliverSteers(turn: RunningTurn, stepIndex: number): Promise<void> {
  const delivered = waitingSteers(turn.records()).flatMap((steer): StoredRecord[] => [
    { ...steer, type: "steer" },
    { type: "steer-delivered", messageId: newId(), steerId: steer.messageId, stepIndex },
  ]);

  if (delivered.length > 0) await turn.commit(...delivered);
}

function toException({ message, failure }: ModelError): AgwException {
  switch (failure.reason) {
    case "context":
      return new AgwException(
        "ContextWindowExceeded",
        `The request does not fit the model's context window. ${message}`,
      );
    case "filtered":
      return new AgwException(
        "ContentRefused",
        `A content filter has stopped this turn, so later turns will not show it to the model. ${message}`,
      );
    case "attachment":
      return new AgwException(
        "ModelRequestFailed",
        `The model does not take an attachment. ${message}`,
      );
    default:
      return new AgwException("ModelRequestFailed", message);
  }
}
