import { useQuery } from "@tanstack/react-query";
import { Bot, Zap } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { agentLabel } from "../agents/names.ts";
import type { RunnableAgent } from "../agents/runnable.ts";
import { queries } from "../api/queries.ts";
import { Button } from "../ui/button.tsx";

interface Props {
  agent: RunnableAgent | null;
  onPrompt(text: string): void;
}

export function Welcome({ agent, onPrompt }: Props): ReactNode {
  const { data: prompts = [] } = useQuery(queries.quickPrompts);

  return (
    <div className="chat-blank">
      <div className="empty">
        <Bot />
        <h2>{agent ? agentLabel(agent) : "There is no agent to talk to"}</h2>
        <p className="muted">{agent?.description}</p>
        <div className="row">
          {prompts.slice(0, 6).map(({ kind, id, label, text }) => (
            <Button key={kind + id} icon={Zap} onClick={() => onPrompt(text)}>
              {label}
            </Button>
          ))}
        </div>
        <Link to="/setup">Set up {agent ? "another" : "a"} model and agent</Link>
      </div>
    </div>
  );
}
