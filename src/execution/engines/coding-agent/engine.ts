// A turn that an agent on its owner's machine does. Each prompt is a job on a runner, noted before
// it is started, so that after a wait or a crash the same job is followed on. The conversation ends
// a turn's jobs when the turn ends, since no engine runs when a waiting turn is stopped.

import { ofType, type StoredRecord } from "../../../conversations/records.ts";
import { formatLimit, MiB } from "../../../platform/bytes.ts";
import { AgwException } from "../../../platform/errors.ts";
import { newId } from "../../../platform/ids.ts";
import type { PromptWork } from "../../../runners/protocol.ts";
import { pendingInteractions } from "../../open-ends.ts";
import type { Ending, RunningTurn } from "../engine.ts";
import { giveJson, hasResult } from "../json-answer.ts";
import { openingParts } from "../opening.ts";
import { warning } from "../records.ts";
import type { CodingAgent } from "./agent.ts";
import { handleEvent } from "./events.ts";
import { answerIn, type Progress, progressOf, repliesIn } from "./progress.ts";
import { keepGrant } from "./requests.ts";

/** A turn's records are held in memory, of which all objects of an isolate share 128 MB. */
const maxTurnLength = 32 * MiB;

const earlyStops: Record<string, string> = {
  max_tokens: "The agent has reached its limit of tokens.",
  max_turn_requests: "The agent has reached its limit of steps.",
  refusal: "The agent has refused to go on.",
  cancelled: "The agent was stopped on its machine.",
};

export async function runCodingAgent(turn: RunningTurn, agent: CodingAgent): Promise<Ending> {
  const budget = { remaining: maxTurnLength - JSON.stringify(turn.records()).length };

  while (!hasResult(turn.records())) {
    if (pendingInteractions(turn.records()).length > 0) return "waiting";
    const progress = progressOf(turn.records());

    if (!progress) await startJob(turn, agent);
    else if (progress.stopReason === undefined) await followJob(turn, agent, progress, budget);
    else if (await conclude(turn, agent, progress)) break;
  }

  return "completed";
}

async function startJob(turn: RunningTurn, agent: CodingAgent): Promise<void> {
  const { session } = turn.memory();
  await agent.beforePrompt();

  const { name, instanceId, workspace } = await agent.runners.find({
    kind: "agent",
    name: agent.name,
    place: agent.place,
    earlier: session?.runner,
  });

  const warnings = agent.warning && !session ? [warning(agent.warning)] : [];

  await turn.commit(...warnings, {
    type: "job",
    jobId: newId(),
    runner: { name, instanceId },
    workspace,
  });
}

/** Records events until the runner pauses, or the connection breaks. */
async function followJob(
  turn: RunningTurn,
  agent: CodingAgent,
  progress: Progress,
  budget: { remaining: number },
): Promise<void> {
  const { job, records } = progress;
  let { position, storedCharacters } = progress;

  await keepGrant(turn);

  const work = position === 0 ? workOf(turn, agent) : undefined;
  const from = { after: position, replies: repliesIn(records), work };

  for await (const { events, isLast } of agent.runners.follow(job, from, turn.signal)) {
    const unstored: StoredRecord[] = [];

    for (const [index, event] of events.entries()) {
      position++;

      if (event.type === "text" || event.type === "reasoning") {
        const text = event.text.slice(storedCharacters);

        storedCharacters -= event.text.length - text.length;
        spend(budget, text.length);
        if (text) turn.emit({ ...event, text });
      } else {
        const { records, reply } = await handleEvent(turn, agent, job, event);
        const stopReason = event.type === "stopped" ? event.stopReason : undefined;

        spend(budget, JSON.stringify(records).length);
        unstored.push(...records, { type: "job-position", position, reply, stopReason });

        // A run of calls and results, as after a break, takes one write.
        const next = events[index + 1]?.type;
        if (next !== "call" && next !== "call-result") await turn.commit(...unstored.splice(0));
      }
    }

    const last = events.at(-1)?.type;
    if (isLast && (last === "text" || last === "reasoning")) {
      await turn.commit({ type: "job-position", position });
    }
  }
}

function spend(budget: { remaining: number }, length: number): void {
  budget.remaining -= length;
  if (budget.remaining >= 0) return;

  throw new AgwException(
    "AgentRequestFailed",
    `The agent has put out more than ${formatLimit(maxTurnLength)} in one turn, and was stopped.`,
  );
}

function workOf(turn: RunningTurn, { name, provider, responseSchema }: CodingAgent): PromptWork {
  const repair = ofType(turn.records(), "nudge").at(-1);
  const { session } = turn.memory();

  return {
    type: "prompt",
    agent: name,
    parts: repair ? [{ type: "text", text: repair.text }] : openingParts(turn, responseSchema),
    session: session && { id: session.id, seal: session.seal },
    provider,
    isFullAccess: turn.permissionMode === "fullAccess",
    isPlanning: turn.mode === "plan",
  };
}

/** Gives false if the agent must answer again. */
async function conclude(
  turn: RunningTurn,
  { responseSchema }: CodingAgent,
  { stopReason = "", records }: Progress,
): Promise<boolean> {
  if (stopReason !== "end_turn") {
    throw new AgwException(
      "AgentStoppedEarly",
      earlyStops[stopReason] ?? `The agent has stopped early: ${stopReason}.`,
    );
  }

  return !responseSchema || giveJson(turn, responseSchema, answerIn(records));
}
