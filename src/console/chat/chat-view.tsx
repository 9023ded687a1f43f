import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useRef, useState } from "react";
import { useNavigate, useSearchParams } from "react-router";
import { agentsQuery, type RunnableAgent, useAgent } from "../agents/runnable.ts";
import { checkLogin, codeQuery } from "../api/queries.ts";
import { markdownCode } from "../markdown/markdown.tsx";
import { PageTitle } from "../ui/page.tsx";
import { ErrorNotice, Spinner } from "../ui/states.tsx";
import type { ChatPath } from "./chat.ts";
import { Composer, type ComposerHandle } from "./composer/composer.tsx";
import { ConnectionStatus } from "./connection-status.tsx";
import { recallAgent, rememberAgent } from "./memory.ts";
import type { Draft } from "./state.ts";
import { Todos } from "./todos.tsx";
import { Transcript } from "./transcript/transcript.tsx";
import { useChat } from "./use-chat.ts";
import { Welcome } from "./welcome.tsx";

/** Its dialogs bring the library for forms, which a new conversation does not need. */
const menuCode = codeQuery("conversation menu", () => import("./conversation-menu.tsx"));

interface Props {
  path: ChatPath;
  isNew: boolean;
  listButton: ReactNode;
}

export function ChatView({ path, isNew, listButton }: Props): ReactNode {
  const navigate = useNavigate();
  const [isStored] = useState(!isNew);
  const composer = useRef<ComposerHandle>(null);
  const [refusal, setRefusal] = useState<unknown>();

  const [chat, state] = useChat(path, isNew, {
    onTurn() {
      if (isNew) navigate(`/chat/${path.projectId}/${path.conversationId}`, { replace: true });
    },
    onReturned(
      draft,
      error = "The turn ended before the agent read your message. Here it is again.",
    ) {
      composer.current?.restore(draft);
      checkLogin(error);
      setRefusal(error);
    },
  });

  const agent = useChatAgent(state.agentId);
  const isBlank = state.messages.length === 0 && state.outgoing.length === 0;
  const title = state.title ?? (isNew ? "New conversation" : "Conversation");

  // The first page does without these. They are fetched beside the history, or the first answer.
  const enabled = isStored || !isBlank;
  const markdown = useQuery({ ...markdownCode, enabled });
  const { ConversationMenu } = useQuery({ ...menuCode, enabled }).data ?? {};

  function send(draft: Draft): void {
    if (!agent) return;

    setRefusal(undefined);
    rememberAgent(agent.id);
    void chat.send(agent.id, draft);
  }

  function content(): ReactNode {
    const isWaiting = isBlank ? agent === undefined : isStored && markdown.isPending;
    if (!state.isLoaded || isWaiting) {
      return <div className="chat-blank">{!state.error && <Spinner />}</div>;
    }

    return isBlank ? (
      <Welcome
        agent={agent ?? null}
        onPrompt={(text) => composer.current?.restore({ text, files: [] })}
      />
    ) : (
      <Transcript chat={chat} state={state} />
    );
  }

  return (
    <div className="chat">
      <PageTitle>{title}</PageTitle>
      <div className="chat-head">
        {listButton}
        <h1 className="truncate">{title}</h1>
        <ConnectionStatus state={state} />
        {ConversationMenu && state.title !== undefined && (
          <ConversationMenu chat={chat} title={state.title} />
        )}
      </div>

      {content()}

      <div className="chat-column chat-foot stack tight">
        {state.error ? <ErrorNotice error={state.error} onRetry={() => chat.catchUp()} /> : null}
        {refusal ? <ErrorNotice error={refusal} /> : null}
        <Todos messages={state.messages} />
        <Composer
          ref={composer}
          chat={chat}
          agent={(state.isLoaded && agent) || undefined}
          draftKey={isNew ? path.projectId : path.conversationId}
          unsent={state.outgoing.find(({ isSteer }) => !isSteer)?.draft.text}
          isRunning={state.turnId !== undefined}
          mode={state.mode}
          permissionMode={state.permissionMode ?? null}
          onSend={send}
        />
      </div>
    </div>
  );
}

/** Who gets the next message. Undefined while that is not known yet, and null if nobody does. */
function useChatAgent(ownId: string | undefined): RunnableAgent | null | undefined {
  const [parameters] = useSearchParams();
  const own = useAgent(ownId);
  const linked = useAgent(parameters.get("agent"));
  const remembered = useAgent(recallAgent());
  const { data: agents, isPending } = useQuery(agentsQuery());

  // A conversation whose agent is gone is not handed to another unasked.
  if (ownId) return own;
  if (linked !== null) return linked;
  if (remembered !== null) return remembered;

  return isPending ? undefined : (agents?.[0] ?? null);
}
