import fc from "fast-check";
import { expect, test } from "vitest";
import { blocksOf } from "../../src/console/markdown/blocks.ts";
import { seeded, textOf } from "./fixtures.ts";

test("splitting Markdown into blocks loses and repeats no word", () => {
  const pieces = [
    "word",
    "\n",
    "\r\n",
    "\n\n",
    "    ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "```",
    "| a |",
    "|-|",
    "[a]: ",
    "<p>",
    "===",
  ];

  fc.assert(
    fc.property(textOf(pieces), (text) => {
      const blocks = blocksOf(text);
      const count = (source) => source.split("word").length;

      expect(
        count(
          blocks
            .flatMap((block) => block.slices ?? block)
            .map(({ source }) => source)
            .join("\n"),
        ),
      ).toBe(count(text));
      expect(new Set(blocks.map(({ start }) => start)).size).toBe(blocks.length);
    }),
    seeded,
  );
});

test("a fence that is still open is code, and a text with a link's definition stays whole", () => {
  expect(blocksOf("Run:\n\n```sh title\nls\n\npwd").at(-1)).toMatchObject({
    text: "ls\n\npwd",
    language: "sh",
  });
  expect(blocksOf("See [this][1].\n\n[1]: https://example.com")).toHaveLength(1);
});

test("a long list is sliced between its items, unless that would change its numbers", () => {
  const slicesOf = (mark) => {
    const text = Array.from(
      { length: 45 },
      (_, place) => `${mark(place)} item\n\n    - inner`,
    ).join("\n");
    const [{ slices }] = blocksOf(text);
    expect(slices.map(({ source }) => source).join("")).toBe(text);

    return slices.map(({ source }) => source.split(" ")[0]);
  };

  expect(slicesOf(() => "-")).toEqual(["-", "-", "-"]);
  expect(slicesOf((place) => `${place + 3}.`)).toEqual(["3.", "23.", "43."]);
  expect(slicesOf(() => "1.")).toEqual(["1."]);
});
