import { useQuery } from "@tanstack/react-query";
import { Code, MessageSquare } from "lucide-react";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import { client } from "../api/client.ts";
import { ListTable } from "../tables/list-table.tsx";
import { Named } from "../tables/table.tsx";
import { Dialog, openDialog } from "../ui/dialog.tsx";
import { Section } from "../ui/page.tsx";
import { agentLabel } from "./names.ts";
import { WaysIn } from "./ways-in.tsx";

export function SharedAgents(): ReactNode {
  const navigate = useNavigate();
  const shared = useQuery({
    queryKey: ["shared-agents"],
    queryFn: () => client.get("/api/agents", { query: { owner: "others" } }),
  });
  if (!shared.data?.length) return null;

  return (
    <Section title="Shared with you" description="You can run these, and their owners set them up.">
      <ListTable
        label="shared agents"
        query={shared}
        textOf={({ name, displayName }) => `${name} ${displayName}`}
        keyOf={({ id }) => id}
        columns={[
          {
            header: "Agent",
            cell: (agent) => <Named note={agent.description}>{agentLabel(agent)}</Named>,
          },
          { header: "Name", cell: ({ name }) => <code>{name}</code> },
        ]}
        menu={{
          nameOf: ({ name }) => name,
          actionsOf: (agent) => [
            { label: "Chat", icon: MessageSquare, run: () => navigate(`/chat?agent=${agent.id}`) },
            {
              label: "Ways in",
              icon: Code,
              run: () =>
                openDialog(
                  <Dialog title={`Ways in to ${agent.name}`} isWide>
                    <WaysIn agent={agent} />
                  </Dialog>,
                ),
            },
          ],
        }}
      />
    </Section>
  );
}
