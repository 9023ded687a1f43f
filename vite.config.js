// Builds the console. `npm run dev:console` serves it with hot reload, in front of `npm start`.
import { fileURLToPath } from "node:url";
import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

const pathOf = (specifier) => fileURLToPath(import.meta.resolve(specifier));

export default defineConfig(({ command }) => ({
  root: pathOf("./src/console"),
  base: command === "build" ? "/console/" : "/",
  plugins: [react()],
  resolve: {
    alias: {
      "agw-edge/client": pathOf("./src/client/index.ts"),
      // Its build for browsers sets innerHTML, which the content security policy forbids.
      "decode-named-character-reference": pathOf("decode-named-character-reference"),
    },
  },
  build: {
    outDir: pathOf("./dist/assets/console"),
    emptyOutDir: true,
    // The policy allows no font from a data URI.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    // Each file is a request to the Worker, so the small parts that pages share come as one.
    rolldownOptions: {
      output: {
        codeSplitting: {
          groups: [
            { name: "start", tags: ["$initial"] },
            { name: "parts", test: /lucide-react|console\/(api|tables|ui)\/(?!tabs)/ },
          ],
        },
      },
    },
    reportCompressedSize: false,
    license: { fileName: "assets/licenses.md" },
  },
  server: {
    // The sources in src/console/api are not the gateway's.
    proxy: {
      "^/api/(?![\\w-]+\\.ts)": {
        target: `http://127.0.0.1:${process.env.PORT ?? 30816}`,
        ws: true,
      },
    },
  },
}));
