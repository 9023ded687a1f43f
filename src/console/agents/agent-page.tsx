import { useQuery } from "@tanstack/react-query";
import type { Schemas } from "agw-edge/client";
import { MessageSquare } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useNavigate, useParams } from "react-router";
import { client } from "../api/client.ts";
import { queryClient } from "../api/queries.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { toast } from "../ui/toasts.tsx";
import { AgentForm } from "./agent-form.tsx";
import { agentLabel } from "./names.ts";
import { WaysIn } from "./ways-in.tsx";

export function NewAgentPage(): ReactNode {
  const navigate = useNavigate();

  return (
    <Page title="New agent">
      <AgentForm
        onSaved={async ({ id }) => {
          await navigate(`/agents/${id}`, { replace: true });
          toast("The agent is created.");
        }}
      />
    </Page>
  );
}

export function AgentPage(): ReactNode {
  const { id = "" } = useParams();
  const [saves, setSaves] = useState(0);

  // A form must not begin from a copy that is out of date: saving it would undo later changes.
  const query = useQuery({
    queryKey: ["agent", id],
    queryFn: () => client.get("/api/agents/{id}", { path: { id } }),
    gcTime: 0,
  });

  function onSaved(agent: Schemas["Agent"]): void {
    queryClient.setQueryData(["agent", id], agent);
    toast("The agent is saved.");
    setSaves(saves + 1);
  }

  return (
    <Page
      title={query.data ? agentLabel(query.data) : "Agent"}
      actions={
        query.data?.enable && (
          <Link className="button" to={`/chat?agent=${id}`}>
            <MessageSquare />
            Chat
          </Link>
        )
      }
    >
      <Loaded query={query}>
        {(agent) => (
          <Tabs
            label="Agent"
            keepsPanels
            panels={{
              Settings: <AgentForm key={`${id} ${saves}`} agent={agent} onSaved={onSaved} />,
              "Ways in": <WaysIn agent={agent} />,
            }}
          />
        )}
      </Loaded>
    </Page>
  );
}
