import fc from "fast-check";

export const seeded = { seed: 7, numRuns: 300 };

/** Any text made of these pieces. */
export const textOf = (pieces) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 20 }).map((chosen) => chosen.join(""));
