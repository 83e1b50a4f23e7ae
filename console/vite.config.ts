import { defineConfig } from "vite";

/** Where `npm run dev` finds Everthread. */
const server = { target: process.env.EVERTHREAD_URL ?? "http://127.0.0.1:3001", ws: true };

export default defineConfig({
  base: "/console/",
  server: { proxy: { "^/(?!console)": server } },
});
