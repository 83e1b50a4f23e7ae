import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 120_000;

/** A shell that keeps its variables and its folder between commands, and exits at the first that fails. */
export class Terminal {
  /** Standard output and standard error, as a person would see them. */
  screen = "";
  #output = "";
  #hasClosed = false;
  readonly #shell: ChildProcess;

  constructor(cwd: string, env: NodeJS.ProcessEnv) {
    // In a process group of its own, so that `close` reaches all that it has started.
    this.#shell = spawn("bash", ["-eu"], { cwd, env, detached: true });
    this.#shell.stdout!.setEncoding("utf8").on("data", (text: string) => {
      this.screen += text;
      this.#output += text;
    });
    this.#shell.stderr!.setEncoding("utf8").on("data", (text: string) => (this.screen += text));
    this.#shell.on("close", () => (this.#hasClosed = true));
  }

  /** Types commands, and does not wait for them. A NUL in the output marks their end. */
  start(commands: string): void {
    this.#output = "";
    // `-e` alone would go on after a failure on the left of `&&`.
    this.#shell.stdin!.write(`{\n${commands}\n} </dev/null\n(($? == 0)) || exit; printf '\\0'\n`);
  }

  /** Gives the commands' standard output. */
  async run(commands: string): Promise<string> {
    this.start(commands);
    await this.waitFor(`the end of\n${commands}`, () => this.#output.endsWith("\0"));
    return this.#output.slice(0, -1).trim();
  }

  async waitFor(what: string, hasHappened: () => boolean | Promise<boolean>): Promise<void> {
    for (const deadline = Date.now() + PATIENCE_MS; !(await hasHappened()); await sleep(20)) {
      if (this.#hasClosed || Date.now() > deadline) throw new Error(`Waited in vain for ${what}\n\n${this.screen}`);
    }
  }

  /** Ends it as `kill -9` would. */
  async close(): Promise<void> {
    if (this.#shell.exitCode !== null || this.#shell.signalCode !== null) return;
    const closed = once(this.#shell, "close");
    process.kill(-this.#shell.pid!, "SIGKILL");
    await closed;
  }
}
