import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { CodeBlock } from "../code/code-block.tsx";
import { Scroller } from "../ui/scroller.tsx";
import type { Block } from "./blocks.ts";
import { elements } from "./elements.tsx";
import { useSteadyBlocks } from "./use-steady-blocks.ts";

const plugins = [remarkGfm];

const firstRows: Components = { ...elements, table: ({ children }) => children };
const laterRows: Components = { ...firstRows, thead: () => null };

export function Formatted({ text, isGrowing }: { text: string; isGrowing: boolean }): ReactNode {
  const blocks = useSteadyBlocks(text, isGrowing);

  return (
    <div className="markdown">
      {blocks.map((block) => (
        <BlockView
          key={block.start}
          block={block}
          isGrowing={isGrowing && block === blocks.at(-1)}
        />
      ))}
    </div>
  );
}

const BlockView = memo(
  ({ block, isGrowing }: { block: Block; isGrowing: boolean }): ReactNode => {
    if (block.type === "code") {
      return <CodeBlock code={block.text} language={block.language} isGrowing={isGrowing} />;
    }

    const draw = (first: Components, later = first): ReactNode =>
      block.slices.map(({ start, source }) => (
        <Prose key={start} source={source} components={start === 0 ? first : later} />
      ));

    return block.type === "prose" ? (
      draw(elements)
    ) : (
      <Scroller>
        <table>{draw(firstRows, laterRows)}</table>
      </Scroller>
    );
  },
  (before, now) => before.block.source === now.block.source && before.isGrowing === now.isGrowing,
);

const Prose = memo(
  ({ source, components }: { source: string; components: Components }): ReactNode => (
    <ReactMarkdown remarkPlugins={plugins} components={components}>
      {source}
    </ReactMarkdown>
  ),
);
