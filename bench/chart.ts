import { type Result, rounded } from "./report.ts";

const bareWorker = "a bare Worker";

// In pixels.
const width = 800;
const lineHeight = 24;
const top = 60;
const plot = { left: 400, right: 700 };

/** It has its own background, since a page's theme need not be that of the reader's system. */
const style = `
  svg { font: 12px system-ui, sans-serif; --paper: #fff; --ink: #1f2328; --grid: #d1d9e0 }
  @media (prefers-color-scheme: dark) { svg { --paper: #0d1117; --ink: #e6edf3; --grid: #3d444d } }
  text { fill: var(--ink); dominant-baseline: central }
  .title { font-size: 14px; font-weight: 600 }
  .paper { fill: var(--paper) }
  .grid { stroke: var(--grid) }
  .even { stroke: var(--ink) }
  .target { fill: var(--ink); stroke: var(--paper) }
  .ahead { fill: #3987e5 }
  .behind { fill: #e0762b }`;

type Scale = (ratio: number) => number;

/** A bar for each figure that has a rival's beside it, on a logarithmic axis. */
export function chartOf(results: Result[]): string {
  const shown = results.filter(({ against }) => against === "the peer" || against === bareWorker);
  const bottom = top + shown.length * lineHeight;

  const ratios = shown.flatMap(({ ratio, targetRatio }) => [ratio || 1, targetRatio || 1]);
  const [least, most] = [Math.min(0.5, ...ratios) / 1.2, Math.max(2, ...ratios) * 1.2];
  const x: Scale = (ratio) =>
    Math.round(
      plot.left + ((plot.right - plot.left) * Math.log(ratio / least)) / Math.log(most / least),
    );

  const ticks = [1 / 100, 1 / 30, 1 / 10, 1 / 3, 1, 3, 10, 30, 100]
    .filter((ratio) => ratio >= least && ratio <= most)
    .flatMap((ratio) => [
      `<path class="${ratio === 1 ? "even" : "grid"}" d="M${x(ratio)} ${top}V${bottom}"/>`,
      text(x(ratio), bottom + 14, spelled(ratio), "middle"),
    ]);

  const title = "agw-edge beside Cloudflare's Agents SDK";

  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${bottom + 32}" role="img">`,
    `<title>${title}</title>`,
    `<style>${style}\n</style>`,
    `<rect class="paper" width="100%" height="100%" rx="6"/>`,
    `<text class="title" x="12" y="20">${title}</text>`,
    text(12, 40, "How many times better ours is. ◆ marks the target."),
    text(x(1) - 8, top - 12, "← worse", "end"),
    text(x(1) + 8, top - 12, "better →"),
    ...ticks,
    ...shown.flatMap((result, index) => lineOf(result, top + (index + 0.5) * lineHeight, x)),
    "</svg>\n",
  ].join("\n");
}

function lineOf(result: Result, y: number, x: Scale): string[] {
  const { measure, against, ratio, targetRatio, met } = result;
  const name = measure.replaceAll("`", "") + (against === bareWorker ? `, against ${against}` : "");

  // Where ours is 0 there is no ratio.
  const figure = ratio ? spelled(ratio) : `${result.ours} against ${result.peer}`;
  const parts = [
    text(12, y, name),
    text(plot.right + 8, y, figure + (met === false ? ", missed" : "")),
  ];

  if (ratio) {
    const side = ratio < 1 ? "behind" : "ahead";
    parts.push(`<path class="${side}" d="M${x(1)} ${y - 7}H${x(ratio)}v14H${x(1)}z"/>`);
  }
  if (targetRatio) {
    parts.push(`<path class="target" d="M${x(targetRatio)} ${y - 6}l6 6-6 6-6-6z"/>`);
  }

  return parts;
}

function spelled(ratio: number): string {
  return ratio < 0.5 ? `1/${rounded(1 / ratio)}` : `${rounded(ratio)}x`;
}

function text(x: number, y: number, words: string, anchor = "start"): string {
  const escaped = words.replaceAll("&", "&amp;").replaceAll("<", "&lt;");

  return `<text x="${x}" y="${y}" text-anchor="${anchor}">${escaped}</text>`;
}
