import { useQuery } from "@tanstack/react-query";
import type { AgentMode, PermissionMode } from "agw-edge/client";
import { Map as MapIcon } from "lucide-react";
import type { ReactNode } from "react";
import { AgentSelect } from "../../agents/agent-select.tsx";
import type { RunnableAgent } from "../../agents/runnable.ts";
import { Button } from "../../ui/button.tsx";
import { choicesOf, Select } from "../../ui/select.tsx";
import type { Chat } from "../chat.ts";
import { rememberPermissionMode } from "../memory.ts";
import { capabilitiesOf } from "./capabilities.ts";

export interface TurnOptionsProps {
  chat: Chat;
  agent: RunnableAgent | undefined;
  isRunning: boolean;
  mode: AgentMode;
  permissionMode: PermissionMode | null;
}

const permissionChoices = choicesOf({
  "": "Ask first",
  alwaysAsk: "Always ask",
  allowSameArguments: "Ask if new",
  fullAccess: "Full access",
});

/** Who runs the next turn, and how. A running turn keeps what it began with, so they wait for it. */
export function TurnOptions({
  chat,
  agent,
  isRunning,
  mode,
  permissionMode,
}: TurnOptionsProps): ReactNode {
  const supported = useQuery(capabilitiesOf(agent?.id)).data?.supportedPermissionModes;

  const isOffered = (value: PermissionMode | ""): boolean =>
    !value || value === permissionMode || (supported?.includes(value) ?? true);

  function choosePermissionMode(value: PermissionMode | ""): void {
    rememberPermissionMode(chat.path.conversationId, value || null);
    chat.choose({ permissionMode: value || null });
  }

  return (
    <fieldset className="turn-options" aria-label="Options of the next turn" disabled={isRunning}>
      <AgentSelect
        className="bare"
        agent={agent}
        blank={agent ? undefined : "Choose an agent"}
        onChoose={(agentId) => chat.choose({ agentId })}
      />
      <Select
        className="bare"
        aria-label="Permissions"
        title="When the agent must ask before it uses a tool"
        data-tone={permissionMode === "fullAccess" ? "warn" : undefined}
        value={permissionMode ?? ""}
        choices={permissionChoices.filter(({ value }) => isOffered(value))}
        onChoose={choosePermissionMode}
      />
      {agent?.type === 0 && (
        <Button
          look="quiet"
          icon={MapIcon}
          title="In plan mode the agent looks into the task, and changes nothing"
          aria-pressed={mode === "plan"}
          onClick={() => chat.choose({ mode: mode === "plan" ? "execute" : "plan" })}
        >
          <span>Plan</span>
        </Button>
      )}
    </fieldset>
  );
}
