import { existsSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";
import { pages, tokensOf } from "./pages.ts";

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page) =>
  tokensOf(page, "heading").map(({ text }) =>
    text
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );

const relativeLinksOf = (page) =>
  tokensOf(page, "link", "image")
    .filter(({ href }) => !URL.canParse(href))
    .map(({ href }) => {
      const [path, anchor] = href.split("#");

      return { href, anchor, target: path ? posix.join(posix.dirname(page), path) : page };
    });

test("every relative link leads to a file, and to a heading that it has", () => {
  const broken = pages.flatMap((page) =>
    relativeLinksOf(page)
      .filter(
        ({ target, anchor }) =>
          !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)),
      )
      .map(({ href }) => `${page}: ${href}`),
  );

  expect(broken).toEqual([]);
});

test("the README links to every page", () => {
  const linked = relativeLinksOf("README.md").map(({ target }) => target);

  expect(pages.filter((page) => !linked.includes(page))).toEqual(["README.md"]);
});
