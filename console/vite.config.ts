import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";

import { defineConfig, type Plugin } from "vite";

/** Where `npm run dev` finds Everthread. */
const server = { target: process.env.EVERTHREAD_URL ?? "http://127.0.0.1:3001", ws: true };

const client = resolve(import.meta.dirname, "../sdk/node/client");

/** Writes a packed copy beside each script and style sheet, which the server sends to a browser that takes it. */
const gzip: Plugin = {
  name: "gzip",
  writeBundle({ dir = "" }, bundle) {
    for (const file of Object.values(bundle).filter(({ fileName }) => fileName.startsWith("assets/"))) {
      const packed = gzipSync(file.type === "chunk" ? file.code : file.source, { level: 9 });
      writeFileSync(resolve(dir, `${file.fileName}.gz`), packed);
    }
  },
};

export default defineConfig({
  base: "/console/",
  plugins: [gzip],
  build: {
    // `tests/size.spec.ts` holds the first load to its limit.
    chunkSizeWarningLimit: 1000,
    // Libraries' "use client" means nothing where there are no server components.
    rolldownOptions: { onLog: (level, log, handle) => log.code === "MODULE_LEVEL_DIRECTIVE" || handle(level, log) },
  },
  // A script finds the others beside itself, beneath whatever prefix. The server mends the page's own links.
  experimental: { renderBuiltUrl: (_file, { hostType }) => ({ relative: hostType !== "html" }) },
  resolve: {
    // The npm package is used from its source, which has no React of its own.
    alias: { "everthread/client": `${client}/index.js`, "everthread/react": `${client}/react.js` },
    dedupe: ["react"],
  },
  server: { fs: { allow: [".", client] }, proxy: { "^/(?!console)": server } },
});
