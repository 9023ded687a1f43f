import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Laptop } from "lucide-react";
import type { ReactNode } from "react";
import { client } from "../api/client.ts";
import { CodeBlock } from "../code/code-block.tsx";
import { ListTable } from "../tables/list-table.tsx";
import { type Column, Named } from "../tables/table.tsx";
import { Badge } from "../ui/badge.tsx";
import { countOf } from "../ui/format.ts";
import { Page, Section } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";

type Runner = Schemas["Runner"];

const none = <span className="muted">None</span>;

const columns: Column<Runner>[] = [
  {
    header: "Name",
    cell: ({ name, workspace, allowsFullAccess, allowsProviders }) => (
      <Named note={workspace}>
        {name}
        {allowsFullAccess && <Badge tone="warn">Allows full access</Badge>}
        {allowsProviders && <Badge>Takes providers</Badge>}
      </Named>
    ),
  },
  { header: "State", cell: (runner) => <State {...runner} /> },
  {
    header: "Since",
    cell: ({ connectTime, disconnectTime }) => <Time value={disconnectTime ?? connectTime} />,
  },
  { header: "Agents", cell: ({ agents }) => agents.join(", ") || none },
  {
    header: "MCP servers",
    cell: ({ mcpServers }) =>
      mcpServers.length === 0
        ? none
        : mcpServers.map(({ name, toolCount, error }) => (
            <p key={name}>
              {name}{" "}
              <span className={error ? "field-error" : "hint"}>
                {error ?? countOf(toolCount, "tool")}
              </span>
            </p>
          )),
  },
  { header: "Version", cell: ({ version }) => version },
];

export function RunnersPage(): ReactNode {
  const runners = useQuery({
    queryKey: ["runners"],
    queryFn: () => client.get("/api/runners"),
    refetchInterval: 5000,
  });

  return (
    <Page
      title="Runners"
      description="Your own machines, on which coding agents and stdio MCP servers run."
    >
      <ListTable
        label="runners"
        query={runners}
        textOf={({ name }) => name}
        keyOf={({ name }) => name}
        columns={columns}
        empty={
          <Empty icon={Laptop} title="No runners yet">
            One shows here as soon as it connects.
          </Empty>
        }
      />
      <Section
        title="Connect a machine"
        description="It dials out, so it needs no open port. Its flags decide what may run there."
      >
        <CodeBlock
          language="bash"
          code={`agw login ${location.origin}\nagw runner --workspace . --agent claude-code`}
        />
      </Section>
    </Page>
  );
}

function State({ state, runningJobs }: Runner): ReactNode {
  if (state === "busy") return <Badge tone="accent">{countOf(runningJobs, "job")}</Badge>;

  return state === "idle" ? <Badge tone="good">Idle</Badge> : <Badge>Offline</Badge>;
}
