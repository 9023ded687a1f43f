// A turn's events as the one message of a chat completion.

import type { Update } from "../conversations/object.ts";
import type { Usage } from "../conversations/records.ts";
import { addUsage, noUsage } from "../conversations/usage.ts";
import { errorCodes } from "../platform/errors.ts";

export interface Delta {
  content?: string;
  /** Not OpenAI's own, but what chat front ends show as reasoning. */
  reasoning_content?: string;
}

export interface Failure {
  code: number;
  message: string;
}

const stopped = { code: errorCodes.AgentExecutionFailed, message: "The turn was stopped." };

export class Reply {
  usage = noUsage;
  finishReason: "stop" | "length" = "stop";
  hasCalledTools = false;
  isOver = false;
  isHarmlessToRepeat = false;
  failure: Failure | undefined;

  readonly #isJson: boolean;
  #hasContent = false;
  #separator = "";

  /** JSON is given only whole and validated, and without the text that led to it. */
  constructor(isJson: boolean) {
    this.#isJson = isJson;
  }

  /** Gives what the update adds to the message. */
  add({ events, end }: Update): Delta {
    let content = "";
    let reasoning = "";

    for (const event of events) {
      if (event.type === "text" && !this.#isJson) {
        content += this.#separator + event.text;
        this.#separator = "";
        this.#hasContent = true;
      } else if (event.type === "result") {
        content += event.text;
      } else if (event.type === "reasoning") {
        reasoning += event.text;
      } else if (event.type === "call") {
        this.hasCalledTools = true;
        if (this.#hasContent) this.#separator = "\n\n";
      } else if (event.type === "usage") {
        this.usage = addUsage(this.usage, event.usage);
      } else if (event.type === "warning" && event.isCutOff && !this.#isJson) {
        this.finishReason = "length";
      } else if (event.type === "error") {
        this.failure = { code: event.code, message: event.text };
      }
    }

    this.isOver = end !== undefined;
    this.isHarmlessToRepeat = end === "failed" && !this.hasCalledTools;
    if (this.isOver && end !== "completed") this.failure ??= stopped;

    return { ...(content && { content }), ...(reasoning && { reasoning_content: reasoning }) };
  }

  /** The turn can no longer be followed, and so may yet do anything. */
  giveUp(failure: Failure): void {
    this.isOver = true;
    this.failure = failure;
  }
}

export function toCompletionUsage({ input, output, cacheRead, reasoning }: Usage): object {
  return {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cacheRead },
    completion_tokens_details: { reasoning_tokens: reasoning },
  };
}
