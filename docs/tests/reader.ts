import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";

import { BINARY, ROOT } from "../../console/tests/kit/paths.ts";
import { applyDiff, patternOf, type Step, stepsOf } from "./steps.ts";
import { Terminal } from "./terminal.ts";

/** What programs and npm need of the environment. No provider's key or address is among it. */
const INHERITED = /^(HOME|TMPDIR|npm_config_.*|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE)$/i;

/** Follows a guide as a person would: in an empty folder, with one terminal for commands and one for each server. */
export class Reader {
  readonly #env: NodeJS.ProcessEnv;
  readonly #terminal: Terminal;
  /** By the port that the guide names. */
  readonly #servers = new Map<number, { terminal: Terminal; watches?: string }>();
  /** The free port that stands in for each of the guide's. */
  readonly #ports = new Map<number, number>();

  constructor(folder: string) {
    const [bin, work] = [join(folder, "bin"), join(folder, "work")];
    mkdirSync(bin);
    mkdirSync(work);
    symlinkSync(process.env.EVERTHREAD_BIN ?? BINARY, join(bin, "everthread"));
    const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
    this.#env = { ...Object.fromEntries(inherited), PATH: `${bin}:${process.env.PATH}` };
    this.#terminal = new Terminal(work, this.#env);
  }

  /** `variables` are those that the guide asks its reader to have set. */
  async follow(guide: string, variables: Record<string, string> = {}): Promise<void> {
    for (const [name, value] of Object.entries(variables)) await this.#terminal.run(`${name}='${value}'`);
    const steps = stepsOf(readFileSync(join(ROOT, "docs/guides", guide), "utf8"));
    for (const step of steps) if (step.does === "serve") this.#ports.set(step.port, await freePort());
    for (const step of steps) await this.#take(step);
  }

  addressOf(port: number): string {
    return `http://127.0.0.1:${this.#ports.get(port)}`;
  }

  async close(): Promise<void> {
    for (const { terminal } of this.#servers.values()) await terminal.close();
    await this.#terminal.close();
  }

  async #take(step: Step): Promise<void> {
    const folder = await this.#terminal.run("pwd");
    if (step.does === "serve") return this.#serve(folder, step.port, step.text);
    const text = this.#adapt(step.text);
    if (step.does === "run") {
      const output = await this.#terminal.run(text);
      if (step.prints === undefined || patternOf(step.prints).test(output)) return;
      throw new Error(`${text}\n\nshould print\n\n${step.prints}\n\nand printed\n\n${output}`);
    }
    const path = join(folder, step.path);
    await this.#save(path, step.does === "save" ? `${text}\n` : applyDiff(readFileSync(path, "utf8"), text));
  }

  /** Kills the server that has this port, and starts the new one in a fresh terminal. */
  async #serve(folder: string, port: number, command: string): Promise<void> {
    await this.#servers.get(port)?.terminal.close();
    const terminal = new Terminal(folder, this.#env);
    const isDev = command === "everthread dev";
    this.#servers.set(port, { terminal, watches: isDev ? folder : undefined });
    terminal.start(this.#adapt(isDev ? `${command} --port ${port}` : command));
    await terminal.waitFor(command, () => fetch(this.addressOf(port), { method: "HEAD" }).then(Boolean, () => false));
  }

  /** Writes a file, and waits for the `dev` server that watches it to reload. */
  async #save(path: string, text: string): Promise<void> {
    const watcher = [...this.#servers.values()].find(({ watches }) => watches && path.startsWith(`${watches}/`));
    const seen = watcher?.terminal.screen.length;
    writeFileSync(path, text);
    await watcher?.terminal.waitFor("a reload", () => watcher.terminal.screen.includes("Reloaded.", seen));
  }

  #adapt(text: string): string {
    return text
      .replace(/\b\d{4}\b/g, (number) => String(this.#ports.get(Number(number)) ?? number))
      .replaceAll("path/to/everthread", JSON.stringify(ROOT));
  }
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
