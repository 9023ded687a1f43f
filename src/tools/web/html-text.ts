import { Parser } from "htmlparser2";
import { AgwException } from "../../platform/errors.ts";
import { createTextWriter } from "./text-writer.ts";

/** The parser's work for each tag grows with its depth. Browsers stop nesting here too. */
const maxDepth = 512;

/** Every link is resolved against the base, so its length counts once for each. */
const maxBaseLength = 2048;

const unseen = /^(script|style|noscript|template|svg|canvas|iframe|select|nav)$/;
const paragraphs = /^(title|h[1-6]|p|pre|blockquote|table|dl|figure|hr|main|article|section)$/;
const lines = /^(br|div|ul|ol|li|tr|dt|dd|caption|figcaption|header|footer|aside|form|summary)$/;

type Attributes = Record<string, string>;
type Ending = () => void;

/**
 * A page's text, with Markdown's marks for headings, lists, links and code. It stops soon after
 * `maxLength`. What styles hide is kept: tabs and streamed pages hold their content that way.
 */
export function htmlToText(html: string, pageUrl: string, maxLength: number): string {
  const text = createTextWriter();
  /** For each open element, what to do at its end. */
  const endings: Ending[] = [];
  /** For each open list, the number of its next item, if it has numbers. */
  const lists: { next?: number }[] = [];
  let base = pageUrl;
  let isHidden = false;
  let isPreformatted = false;

  function hide(): Ending {
    isHidden = true;

    return () => {
      isHidden = false;
    };
  }

  function preformat(): Ending {
    text.write("```");
    text.breakLines(1);
    isPreformatted = true;

    return () => {
      isPreformatted = false;
      text.breakLines(1);
      text.write("```");
    };
  }

  function link(href: string): Ending | undefined {
    const target = href.startsWith("#") ? null : URL.parse(href, base.slice(0, maxBaseLength));
    if (!target || !/^(https?|mailto):$/.test(target.protocol)) return undefined;

    return text.enclose("[", `](${target.href})`);
  }

  function list(next?: number): Ending {
    lists.push({ next });

    return () => lists.pop();
  }

  function item(): Ending {
    const indent = "  ".repeat(Math.max(0, lists.length - 1));
    const innermost = lists.at(-1);

    return text.enclose(indent + (innermost?.next ? `${innermost.next++}. ` : "- "), "");
  }

  function mark(name: string, { href, alt, start }: Attributes): Ending | undefined {
    if (isPreformatted) return undefined;
    if (name === "pre") return preformat();
    if (name === "a" && href) return link(href);
    if (name === "code") return text.enclose("`", "`");
    if (name === "ul") return list();
    if (name === "ol") return list(Number(start) || 1);
    if (name === "li") return item();
    if (/^h[1-6]$/.test(name)) return text.enclose(`${"#".repeat(Number(name[1]))} `, "");

    // Without a mark, 10<sup>3</sup> would read as 103.
    if (name === "sup") return text.enclose("^", "");
    if (name === "del" || name === "s") return text.enclose("~~", "~~");

    if (name === "td" || name === "th") text.writeWords(" | ");
    if (name === "img" && alt) text.writeWords(` ${alt} `);
    if (name === "base" && href) base = URL.parse(href, pageUrl)?.href ?? base;

    return undefined;
  }

  function open(name: string, attributes: Attributes): Ending {
    if (isHidden) return () => {};
    if (unseen.test(name)) return hide();

    const breaks = paragraphs.test(name) ? 2 : Number(lines.test(name));
    text.breakLines(breaks);
    const end = mark(name, attributes);

    return () => {
      end?.();
      text.breakLines(breaks);
    };
  }

  const parser = new Parser({
    onopentag(name, attributes): void {
      if (text.length() > maxLength) parser.pause();
      if (endings.push(open(name, attributes)) > maxDepth) {
        throw new AgwException("WebPageUnreadable", `The page nests over ${maxDepth} levels deep.`);
      }
    },
    onclosetag: (): void => endings.pop()?.(),
    ontext(data): void {
      if (!isHidden) (isPreformatted ? text.write : text.writeWords)(data);
    },
  });
  parser.end(html.replace(/\r\n?/g, "\n"));

  return text.toString();
}
