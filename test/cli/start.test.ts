import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, inject, test } from "vitest";

const folder = dirname(inject("commandPath"));

/** The libraries that load with a file of the compiled command, whether bundled or not. */
function librariesOf(file) {
  const code = readFileSync(join(folder, file), "utf8");
  const found = (pattern) => [...code.matchAll(pattern)].map(([, name]) => name);

  // The bundler heads each file's code with a comment that names the file.
  const bundled = found(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm);
  const imported = found(/^(?:import|import .* from|\} from) "(?!node:)(.+)";$/gm).flatMap(
    (name) => (name.startsWith("./") ? librariesOf(name) : name),
  );

  return [...new Set([...bundled, ...imported])].sort();
}

test("the help and the version load only the parser of arguments", () => {
  expect(librariesOf("main.js")).toEqual(["commander"]);
});

test("a list loads only small libraries, and none of a turn, a file or a server", () => {
  const file = readdirSync(folder).find((name) => name.startsWith("agents-"));

  expect(librariesOf(file)).toEqual([
    "env-paths",
    "fast-string-truncated-width",
    "fast-string-width",
    "is-safe-filename",
    "openapi-fetch",
    "uuid",
  ]);
});
