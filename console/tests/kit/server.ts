// The real binary, running `dev` on a copy of `tests/app`.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { BINARY, LANGGRAPH_PACKAGES } from "./paths.ts";

export class Server {
  /** The console's address, as `dev` printed it. */
  link = "";
  /** Where it listens, whatever its `public_url`. */
  url = "";
  log = "";
  readonly #folder = mkdtempSync(join(tmpdir(), "everthread-console-"));
  readonly #modelUrl: string;
  #process?: ChildProcess;

  /** `files` replace or add to the app's, by path. */
  constructor(modelUrl: string, files: Record<string, string>) {
    this.#modelUrl = modelUrl;
    cpSync(join(import.meta.dirname, "../app"), this.#folder, { recursive: true });
    for (const [path, text] of Object.entries(files)) this.write(path, text);
    if ("langgraph.json" in files) symlinkSync(LANGGRAPH_PACKAGES, join(this.#folder, "node_modules"));
  }

  /** The bearer of an app without sign-in. */
  get localToken() {
    return this.read(".everthread/local-token").trim();
  }

  read(path: string) {
    return readFileSync(join(this.#folder, path), "utf8");
  }

  write(path: string, text: string) {
    mkdirSync(dirname(join(this.#folder, path)), { recursive: true });
    writeFileSync(join(this.#folder, path), text);
  }

  /** Takes a free port the first time, and the same one after that. */
  async start() {
    const port = this.url ? new URL(this.url).port : "0";
    // The server would take provider keys and addresses from a developer's environment.
    const env = { PATH: process.env.PATH, MODEL_URL: this.#modelUrl };
    const child = (this.#process = spawn(BINARY, ["dev", this.#folder, "--port", port], { env }));
    child.stderr.on("data", (text) => (this.log += text));
    [this.url, this.link] = await new Promise<string[]>((ready, failed) => {
      let banner = "";
      child.stdout.on("data", (text) => {
        const addresses = /serving (\S+)\n.*Console:\s+(\S+)\n/s.exec((banner += text))?.slice(1);
        if (addresses) ready(addresses);
      });
      child.on("error", failed).on("close", () => failed(new Error(`The server did not start:\n${this.log}`)));
    });
  }

  async kill() {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async remove() {
    await this.kill();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** A request that must succeed, as in `api("POST /api/runs", { body })`. */
  async api(request: string, { body, token = this.localToken }: { body?: unknown; token?: string } = {}) {
    const [method, path] = request.split(" ");
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(`${this.url}${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${request} got ${response.status}: ${text}`);
    return text && JSON.parse(text);
  }

  /** Runs a turn on the Agent Protocol until it ends or parks, for a test that needs a past. */
  async run(thread: string, content: string, { agent = "support", token = this.localToken } = {}) {
    const body = { route: `/${agent}#agent`, input: { messages: [{ role: "user", content }] } };
    await this.api(`POST /threads/${thread}/runs/wait`, { body, token });
  }
}
