import type { turns } from "../conversations/tables.ts";
import type { ModelCall, TurnReport } from "./contracts.ts";
import { sum } from "./sums.ts";

type Facts = Omit<
  typeof turns.$inferSelect,
  "keyId" | "calls" | "contextId" | "statusTime" | "errorCode"
> & {
  errorCode?: number | null;
};

export function toTurnReport(turn: Facts, steps: ModelCall[]): TurnReport {
  const { startTime, finishTime } = turn;

  return {
    turnId: turn.id,
    conversationId: turn.conversationId,
    userId: turn.ownerId,
    credentialId: turn.credentialId,
    agentId: turn.agentId,
    traceId: turn.traceId,
    status: turn.status,
    errorCode: turn.errorCode ?? null,
    startTime,
    finishTime,
    durationMs: (finishTime ? Date.parse(finishTime) : Date.now()) - Date.parse(startTime),
    inputTokens: sum(steps.map((step) => step.inputTokens)),
    outputTokens: sum(steps.map((step) => step.outputTokens)),
    cost: sum(steps.map((step) => step.cost)),
    steps,
  };
}
