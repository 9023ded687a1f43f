import { times } from "./statistics.ts";

/** What the fake model is to answer. It travels in the prompt. */
export interface Script {
  id: number;
  deltas: number;
  /** 0 sends all deltas at once. */
  intervalMs: number;
  /** Leaves the response open after the last delta, so that the turn keeps running. */
  staysOpen: boolean;
  /** How often the model calls the last of its tools before it answers. */
  toolCalls: number;
}

export const deltaLength = 4;

/** The whole answer to a script that is asked for again, as it is when a turn recovers. */
export const continuation = "(resumed)";

export function promptOf({ id, deltas, intervalMs, staysOpen, toolCalls }: Script): string {
  return `script:${id}:${deltas}:${intervalMs}:${Number(staysOpen)}:${toolCalls}`;
}

/** The last script in a request, whose history holds the earlier ones. */
export function scriptIn(body: string): Script | undefined {
  const rest = body.slice(body.lastIndexOf("script:"));
  const match = /^script:(\d+):(\d+):(\d+):(\d):(\d+)/.exec(rest);
  if (!match) return undefined;

  return {
    id: Number(match[1]),
    deltas: Number(match[2]),
    intervalMs: Number(match[3]),
    staysOpen: match[4] === "1",
    toolCalls: Number(match[5]),
  };
}

/** No delta occurs twice in an answer, and answers differ, so any loss, repeat or mix-up shows. */
export function deltasOf({ id, deltas }: Script): string[] {
  return times(deltas, (index) => {
    const word = ((id * 7919 + index) % 36 ** 3).toString(36);

    return ` ${word.padStart(deltaLength - 1, "0")}`;
  });
}
