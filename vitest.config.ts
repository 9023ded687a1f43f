import { defineConfig } from "vitest/config";

const filesOfMode = {
  browser: ["test/browser/*.test.ts"],
  "browser-bench": ["test/browser/*.bench.ts"],
  "write-stored": ["test/stored/write.ts"],
};

/** A real libSQL server has one database, which the files take in turns, and each erases. */
const hasOneDatabase = Boolean(process.env.AGW_TEST_LIBSQL_URL);

export default defineConfig(({ mode }) => ({
  // The Worker imports its migrations as text.
  plugins: [
    {
      name: "sql-as-text",
      transform: (source, id) =>
        id.endsWith(".sql") ? `export default ${JSON.stringify(source)}` : undefined,
    },
  ],
  test: {
    include: filesOfMode[mode] ?? ["test/**/*.test.ts", "!test/browser/**"],
    globalSetup: "test/support/build.ts",
    setupFiles: "test/support/each-file.ts",
    // Files share a process, since loading their libraries takes longer than most of their tests.
    isolate: hasOneDatabase,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 30_000 } },
    maxWorkers: hasOneDatabase || filesOfMode[mode] ? 1 : 4,
  },
}));
