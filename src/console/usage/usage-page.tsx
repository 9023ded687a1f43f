import "./usage.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { type ReactNode, useState } from "react";
import { client } from "../api/client.ts";
import { useSession } from "../api/session.ts";
import { PagedTable } from "../tables/paged-table.tsx";
import { type Column, Named } from "../tables/table.tsx";
import { formatCompact, formatCost, formatCount } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { choicesOf, Select } from "../ui/select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import {
  type Dimension,
  daysOf,
  type Group,
  idOf,
  loadReport,
  nameOf,
  type Report,
} from "./report.ts";
import { type Measure, measures, UsageChart } from "./usage-chart.tsx";

const periods = choicesOf({
  7: "Last 7 days",
  30: "Last 30 days",
  90: "Last 90 days",
  month: "This month",
});
const dimensions: Record<Dimension, string> = {
  agent: "By agent",
  model: "By model",
  user: "By user",
  key: "By key",
};

const amounts: Column<Group>[] = [
  { header: "Model calls", isNumber: true, cell: ({ calls }) => formatCount(calls) },
  { header: "Input tokens", isNumber: true, cell: ({ inputTokens }) => formatCount(inputTokens) },
  {
    header: "From cache",
    isNumber: true,
    cell: ({ cacheReadTokens }) => formatCount(cacheReadTokens),
  },
  {
    header: "Output tokens",
    isNumber: true,
    cell: ({ outputTokens }) => formatCount(outputTokens),
  },
  { header: "Cost", isNumber: true, cell: ({ cost }) => formatCost(cost) },
];

export function UsagePage(): ReactNode {
  const { isAdmin } = useSession();
  const [period, setPeriod] = useState<string>("30");
  const [dimension, setDimension] = useState<Dimension>("agent");
  const [measure, setMeasure] = useState<Measure>("totalTokens");

  const days = daysOf(period);
  const report = useQuery({
    queryKey: ["usage", period, dimension],
    queryFn: () => loadReport(days, dimension),
    placeholderData: keepPreviousData,
  });

  return (
    <Page
      title="Usage"
      description={`${isAdmin ? "Everyone's" : "Your"} calls to models. Days are in UTC, and costs in the currency of the models' prices.`}
    >
      <div className="filters">
        <Select aria-label="Period" value={period} choices={periods} onChoose={setPeriod} />
        <Select
          aria-label="Grouping"
          value={dimension}
          choices={choicesOf(dimensions)}
          onChoose={setDimension}
        />
        <Select
          aria-label="Charted measure"
          value={measure}
          choices={choicesOf(measures)}
          onChoose={setMeasure}
        />
      </div>
      <Loaded query={report}>
        {(report) =>
          report.sum.calls === 0 ? (
            <Empty icon={ChartColumn} title="Nothing was used in this period" />
          ) : (
            <>
              <Totals {...report.sum} />
              <div className="card">
                <UsageChart report={report} measure={measure} />
              </div>
              <PagedTable
                key={`${period} ${dimension}`}
                label={`usage since ${days[0]} by ${dimension}`}
                hasSearch={false}
                load={(page) =>
                  client.get("/api/usage", {
                    query: { ...page, from: days[0], to: days.at(-1), groupBy: dimension },
                  })
                }
                keyOf={(group) => `${idOf(group, dimension)}`}
                columns={[
                  {
                    header: dimensions[dimension],
                    cell: (group) => <Named>{nameOf(group, dimension)}</Named>,
                  },
                  ...amounts,
                ]}
              />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Totals({ cost, inputTokens, outputTokens, calls }: Report["sum"]): ReactNode {
  const figures = {
    Cost: formatCost(cost),
    "Input tokens": formatCompact(inputTokens),
    "Output tokens": formatCompact(outputTokens),
    "Model calls": formatCount(calls),
  };

  return (
    <dl className="totals">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name} className="card">
          <dt className="hint">{name}</dt>
          <dd className="figure">{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
