import { ModelError } from "../../models/model.ts";
import { estimateTokens } from "../../tokens.ts";
import type { RunningTurn } from "../engine.ts";
import { isRepairing } from "../json-answer.ts";
import { type Agent, inputBudget } from "./agent.ts";
import { compact, estimateTranscript } from "./compaction.ts";
import { instructionsFor } from "./instructions.ts";
import { pickFiles, toMessages } from "./messages.ts";
import { callModel, type ModelCall } from "./model-call.ts";
import { recordsOf } from "./reply.ts";
import { readTranscript, type Transcript, type UserPassage } from "./transcript.ts";

/** The share of the input budget at which older passages are summarised. */
const compactionThreshold = 0.85;

/** How providers answer a request whose content they do not take. */
const contentStatuses = [400, 404, 413, 415, 422];

/**
 * Gives the function that has the model reply once. When a provider refuses a request, a smaller or
 * plainer one is tried, and later steps begin with what worked.
 */
export function createStepper(turn: RunningTurn, agent: Agent): () => Promise<void> {
  const { model } = agent;
  const tools = agent.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    parameters,
  }));

  // The first of these picks the passages whose files are sent, and a refusal moves on to a stricter
  // one. A file that this model cannot read must not spoil every later turn.
  let fileFilters: ((passage: UserPassage) => boolean)[] = [
    () => true,
    ({ isOfFailedTurn }) => !isOfFailedTurn,
    ({ position }) => position[0] === turn.number,
  ];
  let sendsSchema = true;

  function toCall(transcript: Transcript, system: string, estimatedInput: number): ModelCall {
    // Many servers hold a reply to the schema so firmly that the model can call no tool.
    const forbidsCalls = tools.length > 0 && isRepairing(turn.records());
    const hasSchema = sendsSchema && (tools.length === 0 || forbidsCalls);
    const files = pickFiles(transcript, fileFilters[0] ?? Boolean);

    return {
      purpose: "step",
      estimatedInput,
      system,
      tools,
      forbidsCalls,
      messages: toMessages(turn, model, transcript, files),
      fileLength: [...files].reduce((sum, { data }) => sum + data.length, 0),
      responseSchema: hasSchema ? agent.responseSchema : undefined,
    };
  }

  function dropFiles(transcript: Transcript): boolean {
    const counts = fileFilters.map((filter) => pickFiles(transcript, filter).size);
    const next = counts.findIndex((count) => count < (counts[0] ?? 0));
    if (next > 0) fileFilters = fileFilters.slice(next);

    return next > 0;
  }

  return async function takeStep(): Promise<void> {
    const system = instructionsFor(turn, agent);
    const overhead = estimateTokens(system + JSON.stringify(tools));
    const budget = inputBudget(model);
    let wasRefusedForSize = false;

    let transcript = readTranscript(turn);
    const size = (): number => estimateTranscript(transcript, model, overhead);

    if (size() > budget * compactionThreshold) {
      transcript = await compact(turn, model, transcript, budget);
    }

    while (true) {
      const call = toCall(transcript, system, size());

      try {
        const reply = await callModel(turn, model, call);

        return await turn.commit(...recordsOf(reply, agent.tools, transcript, turn.records()));
      } catch (error) {
        if (!(error instanceof ModelError) || error.failure.reason === "filtered") throw error;
        const { reason, status = 0 } = error.failure;

        if (reason === "context" && !wasRefusedForSize) {
          // The window is smaller than the model's settings say, or the estimate was too low.
          const before = transcript;
          transcript = await compact(turn, model, before, Math.min(budget, size()) / 2);
          wasRefusedForSize = true;
          if (transcript !== before) continue;
        }

        const mayBeAFile = reason === "attachment" || contentStatuses.includes(status);

        if (reason === "schema" && call.responseSchema) sendsSchema = false;
        else if (!(mayBeAFile && dropFiles(transcript))) throw error;
      }
    }
  };
}
