import { afterAll, vi } from "vitest";
import "../../src/cli/local/gc-flag.ts";

// The next file runs in the same process.
afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
  vi.unstubAllEnvs();
});
