import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Activity } from "lucide-react";
import { type ReactNode, useState } from "react";
import { AgentSelect } from "../agents/agent-select.tsx";
import { agentLabel } from "../agents/names.ts";
import { useAgent } from "../agents/runnable.ts";
import { client } from "../api/client.ts";
import { MoreButton } from "../tables/more-button.tsx";
import { type Column, Named, RowButton, Table } from "../tables/table.tsx";
import { formatCost, formatCount, formatDuration } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { choicesOf, Select } from "../ui/select.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { UserName } from "../users/user-name.tsx";
import { TurnDialog } from "./turn-dialog.tsx";
import { type Status, statuses, TurnStatus } from "./turn-status.tsx";

const durations = [
  { value: "", label: "Any duration" },
  ...choicesOf({ 5000: "Over 5 s", 30000: "Over 30 s", 300000: "Over 5 min" }),
];

const columns: Column<Schemas["TurnReport"]>[] = [
  {
    header: "Agent",
    cell: (turn) => (
      <Named note={<UserName id={turn.userId} />}>
        <RowButton dialog={<TurnDialog turn={turn} />}>
          <AgentName id={turn.agentId} />
        </RowButton>
      </Named>
    ),
  },
  { header: "Status", cell: ({ status }) => <TurnStatus status={status} /> },
  { header: "Began", cell: ({ startTime }) => <Time value={startTime} /> },
  { header: "Took", isNumber: true, cell: ({ durationMs }) => formatDuration(durationMs) },
  { header: "Steps", isNumber: true, cell: ({ steps }) => steps.length },
  {
    header: "Tokens",
    isNumber: true,
    cell: ({ inputTokens, outputTokens }) => formatCount(inputTokens + outputTokens),
  },
  { header: "Cost", isNumber: true, cell: ({ cost }) => formatCost(cost) },
];

export function TurnsPage(): ReactNode {
  const [traceId, setTraceId] = useState("");
  const [status, setStatus] = useState<Status | "">("");
  const [agentId, setAgentId] = useState("");
  const [duration, setDuration] = useState("");
  const agent = useAgent(agentId) ?? undefined;

  const filter = {
    traceId: traceId || undefined,
    status: status || undefined,
    agentId: agentId || undefined,
    minDurationMs: Number(duration) || undefined,
  };

  const turns = useInfiniteQuery({
    queryKey: ["turns", filter],
    queryFn: ({ pageParam: before }) =>
      client.get("/api/turns", { query: { ...filter, before, pageSize: 25 } }),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: ({ next }) => next,
    placeholderData: keepPreviousData,
  });

  return (
    <Page
      title="Turns"
      description="Every user's turns, with their timings and without their content."
    >
      <div className="filters">
        <SearchBox label="Find a trace id" onSearch={setTraceId} />
        <Select
          aria-label="Status"
          value={status}
          choices={choicesOf({ "": "Any status", ...statuses })}
          onChoose={setStatus}
        />
        <AgentSelect className="input" agent={agent} blank="Any agent" onChoose={setAgentId} />
        <Select aria-label="Duration" value={duration} choices={durations} onChoose={setDuration} />
      </div>
      <Loaded query={turns}>
        {({ pages }) => (
          <Table
            label="turns"
            rows={pages.flatMap(({ items }) => items)}
            keyOf={({ userId, conversationId, turnId }) => `${userId} ${conversationId} ${turnId}`}
            columns={columns}
            empty={
              <Empty
                icon={Activity}
                title={Object.values(filter).some(Boolean) ? "No turn matches" : "No turns yet"}
              />
            }
          />
        )}
      </Loaded>
      <MoreButton query={turns} />
    </Page>
  );
}

/** Another user's agent has no name here, unless it is shared. */
function AgentName({ id }: { id: string }): ReactNode {
  const agent = useAgent(id);

  return agent ? agentLabel(agent) : `Agent …${id.slice(-6)}`;
}
