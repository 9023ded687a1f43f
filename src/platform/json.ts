import { AgwException } from "./errors.ts";

const maxJsonDepth = 64;

/** `JSON.parse` with a limit on nesting, so that nothing that walks the value overflows the stack. */
export function parseJson(text: string, subject: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // V8 quotes the text around the mistake, which may be a secret.
    const place = /at position \d+.*/.exec(String(error))?.[0];
    throw new AgwException(
      "InvalidParam",
      `${subject} is not valid JSON${place ? ` ${place}` : ""}.`,
    );
  }

  if (isDeeperThan(maxJsonDepth, value)) {
    throw new AgwException("InvalidParam", `${subject} nests deeper than ${maxJsonDepth} levels.`);
  }

  return value;
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;

  return levels === 0 || Object.values(value).some((child) => isDeeperThan(levels - 1, child));
}

/** JSON with sorted keys, so that equal values have equal texts. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, inner) =>
    isJsonObject(inner)
      ? Object.fromEntries(Object.entries(inner).sort(([one], [other]) => (one < other ? -1 : 1)))
      : inner,
  );
}
