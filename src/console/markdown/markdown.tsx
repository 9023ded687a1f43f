import "./markdown.css";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { codeQuery } from "../api/queries.ts";
import { Fallible } from "../ui/fallible.tsx";

export const markdownCode = codeQuery("markdown", () => import("./formatted.tsx"));

interface Props {
  text: string;
  isGrowing?: boolean;
}

/** A model's text. HTML in it stays text, and nothing in it makes the browser load anything. */
export function Markdown({ text, isGrowing = false }: Props): ReactNode {
  const { Formatted } = useQuery(markdownCode).data ?? {};
  const asWritten = <div className="markdown unparsed">{text}</div>;
  if (!Formatted) return asWritten;

  // The parsers recurse, so a model that is stuck on `>` or `- ` overflows their stack.
  return (
    <Fallible fallback={asWritten}>
      <Formatted text={text} isGrowing={isGrowing} />
    </Fallible>
  );
}
