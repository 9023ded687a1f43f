import "./chat.css";
import { useQuery } from "@tanstack/react-query";
import { PanelLeft } from "lucide-react";
import { type ReactNode, useMemo } from "react";
import { Navigate, useParams } from "react-router";
import { v7 as newId } from "uuid";
import { agentsQuery } from "../agents/runnable.ts";
import { queries } from "../api/queries.ts";
import { defaultProjectOf } from "../projects/names.ts";
import { Drawer } from "../ui/drawer.tsx";
import { Loaded } from "../ui/states.tsx";
import { ChatView } from "./chat-view.tsx";
import { ConversationList } from "./conversation-list.tsx";

export function ChatPage(): ReactNode {
  const { projectId: namedProject, conversationId: namedConversation } = useParams();
  const projects = useQuery(queries.projects);
  const agents = useQuery(agentsQuery());

  // A new conversation has its id from the start, so its view lives on when the address gets it.
  const conversationId = useMemo(() => namedConversation ?? newId(), [namedConversation]);
  const projectId = namedProject ?? defaultProjectOf(projects.data ?? [])?.id;

  if (!projectId) return <Loaded query={projects}>{() => null}</Loaded>;
  if (agents.isLoadingError) return <Loaded query={agents}>{() => null}</Loaded>;
  if (agents.data?.length === 0 && !agents.isFetching && !namedProject) {
    return <Navigate to="/setup" replace />;
  }

  const list = <ConversationList projectId={projectId} />;

  return (
    <div className="chat-page">
      {list}
      <ChatView
        key={`${projectId} ${conversationId}`}
        path={{ projectId, conversationId }}
        isNew={!namedConversation}
        listButton={
          <Drawer label="Conversations" icon={PanelLeft} className="list-button">
            {list}
          </Drawer>
        }
      />
    </div>
  );
}
