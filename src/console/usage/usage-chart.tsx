import { type ReactNode, useState } from "react";
import { formatCompact, formatCost, formatCount } from "../ui/format.ts";
import type { Report, Series } from "./report.ts";

export const measures = { totalTokens: "Tokens", cost: "Cost", calls: "Model calls" };

export type Measure = keyof typeof measures;

const dayFormat = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});
const formatDay = (day: string): string => dayFormat.format(new Date(day));

/** As many fit side by side on a phone. */
const maxDayLabels = 4;

interface Layer {
  name: string;
  colour: string;
  /** By the day's place in the period. */
  amounts: number[];
}

/** Stacked bars by day. The legend gives the amounts of the day that is pointed at. */
export function UsageChart({ report, measure }: { report: Report; measure: Measure }): ReactNode {
  const { days } = report;
  const [pointedDay = "", setPointedDay] = useState<string>();
  const pointed = days.includes(pointedDay) ? days.indexOf(pointedDay) : days.length - 1;

  const totals = amountsOf(report.all, days, measure);
  const layers = layersOf(report, measure);
  const ticks = ticksUpTo(Math.max(...totals));
  const heightOf = (amount = 0): string => `${(100 * amount) / Math.max(...ticks)}%`;

  const format = measure === "cost" ? formatCost : formatCount;
  const dayLabel = formatDay(days[pointed] ?? "");
  const labelEvery = Math.ceil(days.length / maxDayLabels);

  return (
    <figure className="chart stack">
      <div className="chart-plot">
        {ticks.map((tick) => (
          <span key={tick} className="chart-tick" style={{ bottom: heightOf(tick) }} aria-hidden>
            {formatCompact(tick)}
          </span>
        ))}
        {days.map((day, place) => (
          <div
            key={day}
            className="chart-day"
            data-label={place % labelEvery === 0 ? formatDay(day) : undefined}
            data-pointed={place === pointed || undefined}
            onPointerEnter={() => setPointedDay(day)}
          >
            {layers.map(({ colour, amounts }) => (
              <span key={colour} style={{ background: colour, height: heightOf(amounts[place]) }} />
            ))}
          </div>
        ))}
        {/* The arrow keys and screen readers go through the days with this. */}
        <input
          className="visually-hidden"
          type="range"
          aria-label={`${measures[measure]} by day`}
          aria-valuetext={`${dayLabel}: ${format(totals[pointed] ?? 0)}`}
          max={days.length - 1}
          value={pointed}
          onChange={({ target }) => setPointedDay(days[target.valueAsNumber])}
        />
      </div>
      <figcaption className="row chart-legend">
        <strong>{dayLabel}</strong>
        {layers.map(({ name, colour, amounts }) => (
          <span key={colour} className="row">
            <span className="swatch" style={{ background: colour }} />
            {name} <span className="muted">{format(amounts[pointed] ?? 0)}</span>
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

function amountsOf({ byDay }: Series, days: string[], measure: Measure): number[] {
  return days.map((day) => byDay.get(day)?.[measure] ?? 0);
}

/** One for each leader, and one for all the others if they used anything. */
function layersOf({ days, all, leaders }: Report, measure: Measure): Layer[] {
  const layers = leaders.map((series, place) => ({
    name: series.name,
    colour: `var(--series-${place + 1})`,
    amounts: amountsOf(series, days, measure),
  }));

  // Sums of costs differ in their last digits.
  const rest = amountsOf(all, days, measure).map((total, place) =>
    Number(layers.reduce((left, { amounts }) => left - (amounts[place] ?? 0), total).toFixed(9)),
  );

  return rest.some((amount) => amount > 0)
    ? [...layers, { name: "Other", colour: "var(--series-6)", amounts: rest }]
    : layers;
}

/** Round numbers from 0 to `highest` or just above it, in at most five steps. */
function ticksUpTo(highest: number): number[] {
  if (highest === 0) return [0, 1];

  const unit = 10 ** Math.floor(Math.log10(highest / 5));
  const step = unit * ([1, 2, 5].find((factor) => 5 * factor * unit >= highest) ?? 10);

  return Array.from({ length: Math.ceil(highest / step) + 1 }, (_, place) => place * step);
}
