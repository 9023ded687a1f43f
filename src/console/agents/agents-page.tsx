import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { Bot, MessageSquare, Pencil, Plus, Power } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useNavigate } from "react-router";
import { client } from "../api/client.ts";
import { queries } from "../api/queries.ts";
import { useAction } from "../api/use-action.ts";
import { removeAction } from "../forms/form-dialog.tsx";
import { PagedTable } from "../tables/paged-table.tsx";
import { Named } from "../tables/table.tsx";
import type { Actions } from "../ui/action-menu.tsx";
import { Badge } from "../ui/badge.tsx";
import { Page } from "../ui/page.tsx";
import { Empty } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { agentLabel } from "./names.ts";
import { SharedAgents } from "./shared-agents.tsx";

type Agent = Schemas["Agent"];

export function AgentsPage(): ReactNode {
  const act = useAction();
  const navigate = useNavigate();
  const { data: links } = useQuery(queries.links);
  const { data: externalKinds } = useQuery(queries.externalKinds);

  const engineOf = (agent: Agent): string | undefined =>
    externalKinds?.find(({ kind }) => kind === agent.externalAgentKind)?.displayName ??
    links?.find(({ id }) => id === agent.modelProviderId)?.modelName;

  function actionsOf(agent: Agent): Actions {
    const { id, enable } = agent;

    return [
      enable && { label: "Chat", icon: MessageSquare, run: () => navigate(`/chat?agent=${id}`) },
      { label: "Edit", icon: Pencil, run: () => navigate(`/agents/${id}`) },
      {
        label: enable ? "Disable" : "Enable",
        icon: Power,
        run: () =>
          act(() => client.put("/api/agents/enabled", { body: { agentId: id, enable: !enable } })),
      },
      removeAction({
        subject: agentLabel(agent),
        consequence: "Programs that call it will fail. Its conversations stay.",
        remove: () => client.delete("/api/agents/{id}", { path: { id } }),
      }),
    ];
  }

  return (
    <Page
      title="Agents"
      description="Defined once, and reached from the chat, your code, A2A, MCP and any OpenAI client."
      actions={
        <Link className="button primary" to="/agents/new">
          <Plus />
          New agent
        </Link>
      }
    >
      <PagedTable
        label="agents"
        load={(query) => client.get("/api/agents/paged", { query })}
        keyOf={({ id }) => id}
        columns={[
          { header: "Agent", cell: (agent) => <AgentName {...agent} /> },
          { header: "Name", cell: ({ name }) => <code>{name}</code> },
          { header: "Runs on", cell: engineOf },
          {
            header: "Changed",
            cell: ({ updateTime, createTime }) => <Time value={updateTime ?? createTime} />,
          },
        ]}
        menu={{ nameOf: ({ name }) => name, actionsOf }}
        empty={
          <Empty
            icon={Bot}
            title="No agents yet"
            action={
              <Link className="button" to="/setup">
                Set one up
              </Link>
            }
          >
            An agent is a model with instructions and tools.
          </Empty>
        }
      />
      <SharedAgents />
    </Page>
  );
}

function AgentName(agent: Agent): ReactNode {
  const { id, description, enable, isShared, resultFormat } = agent;

  return (
    <Named note={description}>
      <Link to={`/agents/${id}`}>{agentLabel(agent)}</Link>
      {isShared && <Badge tone="accent">Shared</Badge>}
      {resultFormat === "json" && <Badge>JSON</Badge>}
      {!enable && <Badge tone="warn">Disabled</Badge>}
    </Named>
  );
}
