import { useMutation } from "@tanstack/react-query";
import type { Answer, Interaction, PermissionMode } from "agw-edge/client";
import { Map as MapIcon, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { revealingJson } from "../../../client/escapes.ts";
import { DataBlock } from "../../code/data-block.tsx";
import { Button } from "../../ui/button.tsx";
import { ErrorNotice } from "../../ui/states.tsx";
import type { Chat } from "../chat.ts";
import { Questions } from "./questions.tsx";

const grants = [
  { label: "Always allow these arguments", scope: "AlwaysArguments" },
  { label: "Always allow this tool", scope: "AlwaysTool" },
] as const;

interface Props {
  interaction: Interaction;
  chat: Chat;
  /** That of the running turn, which decides what an approval can grant. */
  permissionMode: PermissionMode | null | undefined;
}

/** A request that the turn waits on. It goes once the gateway says that it has an answer. */
export function InteractionCard({ interaction, chat, permissionMode }: Props): ReactNode {
  const answering = useMutation({
    mutationFn: (answer: Answer) => chat.answer(interaction, answer),
  });
  const onAnswer = answering.mutate;

  return (
    <fieldset
      className="card interaction stack"
      aria-label="Request from the agent"
      disabled={answering.isPending || answering.isSuccess}
    >
      {interaction.kind === "tool-approval" ? (
        <Approval
          request={interaction}
          mayGrant={!permissionMode || permissionMode === "fullAccess"}
          onAnswer={onAnswer}
        />
      ) : interaction.inputKind === "mode-change" ? (
        <ModeChange request={interaction} onAnswer={onAnswer} />
      ) : (
        <Questions questions={interaction.payload.questions} onAnswer={onAnswer} />
      )}
      {answering.error && <ErrorNotice error={answering.error} />}
    </fieldset>
  );
}

interface RequestProps<Kind> {
  request: Extract<Interaction, Kind>;
  onAnswer(answer: Answer): void;
}

function Approval({
  request,
  mayGrant,
  onAnswer,
}: RequestProps<{ kind: "tool-approval" }> & { mayGrant: boolean }): ReactNode {
  return (
    <>
      <h2 className="row">
        <ShieldQuestion />
        <span>
          Allow <code>{request.source.toolName ?? request.prompt}</code> to run?
        </span>
      </h2>
      <DataBlock title="Arguments" text={revealingJson(request.arguments ?? {})} />
      <div className="row">
        <Button look="primary" onClick={() => onAnswer({ approved: true, scope: "Once" })}>
          Allow
        </Button>
        <Button onClick={() => onAnswer({ approved: false })}>Deny</Button>
        {mayGrant &&
          grants.map(({ label, scope }) => (
            <Button key={scope} look="quiet" onClick={() => onAnswer({ approved: true, scope })}>
              {label}
            </Button>
          ))}
      </div>
    </>
  );
}

function ModeChange({ request, onAnswer }: RequestProps<{ inputKind: "mode-change" }>): ReactNode {
  return (
    <>
      <h2 className="row">
        <MapIcon />
        Switch to {request.payload.mode} mode?
      </h2>
      <p className="muted">{request.prompt}</p>
      <div className="row">
        <Button look="primary" onClick={() => onAnswer({ approved: true })}>
          Switch
        </Button>
        <Button onClick={() => onAnswer({ approved: false })}>Stay</Button>
      </div>
    </>
  );
}
