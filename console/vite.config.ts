import { resolve } from "node:path";

import { defineConfig } from "vite";

/** Where `npm run dev` finds Everthread. */
const server = { target: process.env.EVERTHREAD_URL ?? "http://127.0.0.1:3001", ws: true };

const client = resolve(import.meta.dirname, "../sdk/node/client");

export default defineConfig({
  base: "/console/",
  build: {
    // One script, served from the same binary and cached for good.
    chunkSizeWarningLimit: 1000,
    // Libraries' "use client" means nothing where there are no server components.
    rolldownOptions: { onLog: (level, log, handle) => log.code === "MODULE_LEVEL_DIRECTIVE" || handle(level, log) },
  },
  resolve: {
    // The npm package is used from its source, which has no React of its own.
    alias: { "everthread/client": `${client}/index.js`, "everthread/react": `${client}/react.js` },
    dedupe: ["react"],
  },
  server: { fs: { allow: [".", client] }, proxy: { "^/(?!console)": server } },
});
