import fc from "fast-check";
import { expect, test } from "vitest";
import { oneLine, printable, printableJson } from "../../src/cli/terminal/text.ts";

test("whatever the text, what is shown has no control but tabs and line ends", () => {
  const unit = fc.oneof(
    fc.integer({ min: 0, max: 0xa0 }),
    fc.constantFrom(10, 13, 0x202e, 0xe0041),
  );
  const texts = fc.array(unit).map((codes) => String.fromCodePoint(...codes));

  fc.assert(
    fc.property(texts, (text) => {
      expect(printable(text).replaceAll(/\r?\n|\t/g, "")).not.toMatch(/\p{Cc}/u);
      expect(oneLine(text, 5)).not.toMatch(/\p{Cc}/u);
      expect(printableJson(text)).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      expect(JSON.parse(printableJson(text))).toBe(text);
    }),
    { seed: 7 },
  );
});
