import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../ui/button.tsx";
import { closeDialog, Dialog, openDialog } from "../ui/dialog.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { Select } from "../ui/select.tsx";
import { Loaded } from "../ui/states.tsx";
import { agentLabel } from "./names.ts";
import { agentsQuery, maxListedAgents, type RunnableAgent } from "./runnable.ts";

interface Props {
  agent: RunnableAgent | undefined;
  /** The label of a first choice that stands for no agent. */
  blank: string | undefined;
  className: string;
  onChoose(id: string): void;
}

/** A list of the first agents and the chosen one, and a search if there are more. */
export function AgentSelect({ agent, blank, className, onChoose }: Props): ReactNode {
  const { data: first = [] } = useQuery(agentsQuery());
  const listed = agent && !first.some(({ id }) => id === agent.id) ? [agent, ...first] : first;
  const choices = listed.map((agent) => ({ value: agent.id, label: agentLabel(agent) }));

  return (
    <div className="select-with-search">
      <Select
        className={className}
        aria-label="Agent"
        value={agent?.id ?? ""}
        choices={blank ? [{ value: "", label: blank }, ...choices] : choices}
        onChoose={onChoose}
      />
      {first.length === maxListedAgents && (
        <IconButton
          icon={Search}
          label="Find an agent"
          onClick={() => openDialog(<FindAgentDialog onChoose={onChoose} />)}
        />
      )}
    </div>
  );
}

function FindAgentDialog({ onChoose }: Pick<Props, "onChoose">): ReactNode {
  const [search, setSearch] = useState("");
  const found = useQuery({ ...agentsQuery(search), placeholderData: keepPreviousData });

  function choose({ id }: RunnableAgent): void {
    onChoose(id);
    closeDialog();
  }

  return (
    <Dialog title="Find an agent">
      <div className="stack tight">
        <SearchBox label="Search agents" onSearch={setSearch} />
        <Loaded query={found}>
          {(agents) => (
            <div className="stack flush">
              {agents.map((agent) => (
                <button
                  key={agent.id}
                  type="button"
                  className="nav-item"
                  onClick={() => choose(agent)}
                >
                  <span className="truncate">{agentLabel(agent)}</span>
                  <code className="muted truncate">{agent.name}</code>
                </button>
              ))}
              {agents.length === 0 && <p className="hint">No agent matches.</p>}
              {agents.length === maxListedAgents && (
                <p className="hint">Type more to find others.</p>
              )}
            </div>
          )}
        </Loaded>
      </div>
    </Dialog>
  );
}
