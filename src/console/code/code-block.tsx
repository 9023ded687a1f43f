import "./code.css";
import { useQuery } from "@tanstack/react-query";
import { memo, type ReactNode } from "react";
import { codeQuery } from "../api/queries.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { Scroller } from "../ui/scroller.tsx";

/** It may never arrive: the network may be away, or a deploy may have replaced its file. */
const highlighterCode = codeQuery("highlighter", () => import("./highlighted.tsx"));

/** In characters. Highlighting more would hold up the page, the more so at every delta. */
const maxHighlighted = 50_000;
const maxHighlightedWhileGrowing = 3000;

interface Props {
  code: string;
  language?: string;
  title?: string;
  isGrowing?: boolean;
}

export const CodeBlock = memo(({ code, language, title, isGrowing }: Props): ReactNode => {
  const isShort = code.length <= (isGrowing ? maxHighlightedWhileGrowing : maxHighlighted);
  const isHighlighted = language !== undefined && isShort;
  const { Highlighted } = useQuery({ ...highlighterCode, enabled: isHighlighted }).data ?? {};

  return (
    <div className="code-block">
      <div className="code-head">
        <span className="truncate">{title ?? language ?? "text"}</span>
        <CopyButton text={code} />
      </div>
      <Scroller>
        <pre data-language={language}>
          <code>
            {Highlighted && isHighlighted ? <Highlighted code={code} language={language} /> : code}
          </code>
        </pre>
      </Scroller>
    </div>
  );
});
