import { type AgwMessage, textOf } from "agw-edge/client";
import { FileText } from "lucide-react";
import type { ReactNode } from "react";
import type { Draft } from "../state.ts";

export function UserMessage({ message }: { message: AgwMessage }): ReactNode {
  const files = message.contents.filter((part) => part.type === "DataContent");
  const text = textOf(message);

  return (
    <div className="user-message">
      {files.length > 0 && (
        <div className="row">
          {files.map(({ uri, name = "attachment" }, place) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: they never change, and may share a name.
            <Attachment key={place} uri={uri} name={name} />
          ))}
        </div>
      )}
      {text && <p className="bubble">{text}</p>}
    </div>
  );
}

export function OutgoingMessage({ draft, isSteer }: { draft: Draft; isSteer: boolean }): ReactNode {
  return (
    <div className="user-message">
      <p className="bubble">{draft.text || draft.files.map(({ name }) => name).join(", ")}</p>
      {isSteer && <p className="hint">The agent reads this at its next step</p>}
    </div>
  );
}

function Attachment({ uri, name }: { uri: string; name: string }): ReactNode {
  if (uri.startsWith("data:image/")) {
    return <img src={uri} alt={name} title={name} decoding="async" />;
  }

  return (
    <a className="chip" href={uri.startsWith("data:") ? uri : undefined} download={name}>
      <FileText />
      <span className="truncate">{name}</span>
    </a>
  );
}
