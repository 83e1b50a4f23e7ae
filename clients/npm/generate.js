// Writes sdk/node/client/openapi.d.ts from the debug binary's OpenAPI document. With --check, fails if it is stale.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

import openapiTS, { astToString } from "openapi-typescript";

const ROOT = resolve(import.meta.dirname, "../..");
const BINARY = resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/everthread");
const OUTPUT = "sdk/node/client/openapi.d.ts";
const HEADER = "// Generated from the server's OpenAPI document by `scripts/client-types`. Do not edit.\n\n";

async function readDocument() {
  const app = mkdtempSync(join(tmpdir(), "everthread-types-"));
  mkdirSync(join(app, "agents/any"), { recursive: true });
  writeFileSync(join(app, "agents/any/agent.md"), "Hello");
  // The server would take provider keys and addresses from a developer's environment.
  const server = spawn(BINARY, ["dev", app, "--port", "0"], {
    env: { EVERTHREAD_LOG: "error" },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  try {
    for await (const line of createInterface(server.stdout)) {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
      if (url) return await (await fetch(`${url}/openapi.json`)).json();
    }
    throw new Error("The server did not start");
  } finally {
    server.kill("SIGKILL");
    await ended;
    rmSync(app, { recursive: true });
  }
}

/** @param {unknown} part */
const namesIn = (part) => JSON.stringify(part).match(/(?<=#\/components\/schemas\/)[^"]+/g) ?? [];

/**
 * Keeps the routes beneath `/api` and the schemas that they reach. The other protocols have clients of their own.
 * @param {any} document
 */
function threadApiOf({ openapi, info, paths: all, components }) {
  const paths = Object.fromEntries(Object.entries(all).filter(([path]) => path.startsWith("/api/")));
  const reached = new Set(namesIn(paths));
  for (const name of reached) for (const next of namesIn(components.schemas[name])) reached.add(next);
  const schemas = Object.fromEntries(Object.entries(components.schemas).filter(([name]) => reached.has(name)));
  return { openapi, info, paths, components: { schemas } };
}

const types = HEADER + astToString(await openapiTS(threadApiOf(await readDocument()), { emptyObjectsUnknown: true }));
if (!process.argv.includes("--check")) {
  writeFileSync(join(ROOT, OUTPUT), types);
} else if (readFileSync(join(ROOT, OUTPUT), "utf8") !== types) {
  console.error(`${OUTPUT} is stale. Run scripts/client-types, and commit what it writes.`);
  process.exitCode = 1;
}
