import { defineConfig } from "vitest/config";
import configOf from "../../../vitest.config.ts";

const base = configOf({ mode: "test" });

export default defineConfig({
  ...base,
  test: {
    ...base.test,
    include: ["test/runner/adapters/real.ts"],
    globalSetup: ["test/runner/adapters/install.ts", "test/support/build.ts"],
    reporters: "verbose",
    testTimeout: 180_000,
  },
});
