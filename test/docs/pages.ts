import { readdirSync, readFileSync } from "node:fs";
import { marked } from "marked";

export const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

/** A page's Markdown tokens of those types, in order, wherever they are nested. */
export function tokensOf(page, ...types) {
  const found = [];

  marked.walkTokens(marked.lexer(readFileSync(page, "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });

  return found;
}
