import { cpus } from "node:os";
import type { Figure } from "./rows/row.ts";

/** A figure as `--json` prints it. */
export interface Result {
  row: string;
  measure: string;
  unit: string;
  ours: number;
  peer: number | null;
  against: string | null;
  /** Above 1 where ours is the better figure. Null where there is nothing to divide by. */
  ratio: number | null;
  target: string | null;
  /** The least ratio that meets the target. */
  targetRatio: number | null;
  met: boolean | null;
  isDetail: boolean;
}

export function resultOf(row: string, figure: Figure): Result {
  const { measure, unit, ours, peer = Number.NaN, against = "the peer", target } = figure;
  const ratio = figure.higherIsBetter ? ours / peer : peer / ours;

  return {
    row,
    measure,
    unit,
    ours,
    peer: figure.peer ?? null,
    against: figure.peer === undefined ? null : against,
    ratio: finite(ratio),
    target: target?.text ?? null,
    targetRatio: finite(target?.leastRatio(peer)),
    met: target?.isMet(ours, peer) ?? null,
    isDetail: figure.isDetail ?? false,
  };
}

function finite(value = Number.NaN): number | null {
  return Number.isFinite(value) ? value : null;
}

/** The results as Markdown, under a line that says where they were measured. */
export function formatResults(results: Result[]): string {
  const date = new Date().toISOString().slice(0, 10);
  const machine = `${cpus().length} cores (${cpus()[0]?.model}), Node ${process.versions.node}`;
  const header = ["Measure", "agw-edge", "Peer", "Ours is", "Target"];

  return `Measured on ${date}, on ${machine}.\n\n${markdownTable(header, results.map(cellsOf))}`;
}

function cellsOf({ measure, unit, ours, peer, against, target, met }: Result): string[] {
  const amount = (value: number): string => `${rounded(value)} ${unit}`.trim();
  const whose = against === "the peer" ? "" : ` (${against})`;

  return [
    measure,
    amount(ours),
    peer === null ? "" : amount(peer) + whose,
    ours && peer ? comparison(ours, peer) : "",
    target === null ? "" : `${target}: ${met ? "met" : "**missed**"}`,
  ];
}

function comparison(ours: number, peer: number): string {
  if (ours === peer) return "the same";

  return ours < peer ? `${rounded(peer / ours)}x less` : `${rounded(ours / peer)}x more`;
}

export function rounded(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: value < 10 ? 2 : 3 });
}

export function markdownTable(header: string[], lines: string[][]): string {
  return [header, header.map(() => "---"), ...lines]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}
