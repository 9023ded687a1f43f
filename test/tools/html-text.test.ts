import fc from "fast-check";
import { expect, test } from "vitest";
import { htmlToText } from "../../src/tools/web/html-text.ts";

const read = (html, maxLength = 100_000) => htmlToText(html, "https://site.test/a/b", maxLength);

test.each([
  ["headings", "<title>T</title><H2> One </H2><p>a\r\n  b<br>c", "T\n\n## One\n\na b\nc"],
  ["entities", "caf&eacute; &lt;b&gt;&nbsp;&#x1F600;", "café <b> 😀"],
  ["inline elements", "un<b>broken</b> <i>and</i> <code>x</code>", "unbroken and `x`"],
  ["powers and struck text", "10<sup>3</sup> <del>$9</del> $5", "10^3 ~~$9~~ $5"],
  ["links", '<a href="../c?d">go </a>on', "[go](https://site.test/c?d) on"],
  ["a base", '<base href="//other.test/x/"><a href=y>go</a>', "[go](https://other.test/x/y)"],
  ["links that lead nowhere", '<a href="#top">a</a> <a href="javascript:b()">b</a>', "a b"],
  ["empty elements", '<h1></h1><ul><li><a href="/"><img src=x></a></ul>a', "a"],
  ["images", "a<img alt='A cat' src='data:,'>b", "a A cat b"],
  ["lists", "<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n  - b\n4. c"],
  ["tables", "<table><tr><th>a<th>b<tr><td><td>2</table>", "| a | b\n| | 2"],
  ["code", "<pre><code>if (a)\n  <b>b</b>;\n</code></pre>c", "```\nif (a)\n  b;\n```\n\nc"],
  ["what is not content", "<script>'<p>x'</script><style>p{}</style><nav>x</nav><!--x-->a", "a"],
  ["tabs that are not open", "<div hidden>a</div>", "a"],
])("a page with %s reads as text", (_, html, text) => {
  expect(read(html)).toBe(text);
});

test("reading stops once there is enough text, however much the links add", () => {
  const text = read(`<base href="/${"x".repeat(2000)}/">${"<a href=y>z</a>".repeat(1000)}`, 5000);

  expect(text.length).toBeGreaterThan(5000);
  expect(text.length).toBeLessThan(10_000);
});

test("a page may nest 512 levels deep, and no more", () => {
  expect(read(`${"<div>".repeat(512)}a`)).toBe("a");
  expect(() => read("<div>".repeat(513))).toThrow("over 512 levels");
});

test("however tags are mixed, every word comes out once and in order, and marks are paired", () => {
  const names = "p div ul li a code pre h1 table tr td br b del".split(" ");
  const tag = fc
    .constantFrom(...names)
    .chain((name) => fc.constantFrom(`<${name} href="/">`, `</${name}>`));
  const word = fc.nat(999).map((number) => ` w${number} `);

  fc.assert(
    fc.property(fc.array(fc.oneof(tag, word), { size: "medium" }), (parts) => {
      const html = parts.join("");
      const text = read(html);

      expect(text.match(/w\d+/g)).toEqual(html.match(/w\d+/g));
      expect(text.split("[").length).toBe(text.split("](").length);
    }),
    { seed: 1, numRuns: 300 },
  );
});
