import fc from "fast-check";
import { expect, test } from "vitest";
import { returnPathOf } from "../../src/console/login/return-path.ts";
import { seeded, textOf } from "./fixtures.ts";

const origin = "https://agents.example.com";

test("no return address leads to another site or into the API", () => {
  expect(returnPathOf("/chat?agent=1", origin)).toBe("/chat?agent=1");

  fc.assert(
    fc.property(
      textOf([
        "/",
        "\\",
        ".",
        "..",
        "\t",
        "example.org",
        "https:",
        "javascript:",
        "api",
        origin,
        "@",
      ]),
      (wanted) => {
        const url = new URL(returnPathOf(wanted, origin), origin);

        expect(url.origin).toBe(origin);
        expect(url.pathname).not.toMatch(/^\/api\//);
      },
    ),
    seeded,
  );
});
