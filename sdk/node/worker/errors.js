// Puts errors into words: short ones for the model and the author, the stack for the log.

import { readFileSync, realpathSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { inspect, types } from "node:util";
import { runInNewContext } from "node:vm";

const OURS = new URL(".", import.meta.url).href;

/** Users' code breaks one of our rules. Known by its name, because its class is lost between threads. */
export class Mistake extends Error {
  /**
   * @param {string} message
   * @param {string} [help]
   * @param {string} [at] The place, as `file:line`.
   */
  constructor(message, help, at) {
    super(message);
    this.name = "Mistake";
    this.help = help;
    if (at) this.stack = `${at}\n${message}`;
  }
}

/**
 * The body of a `threw` frame.
 * @param {unknown} error
 * @param {boolean} forClient Whether a client reads it, who has no use for the error's class.
 */
export function thrown(error, forClient) {
  return { message: (forClient && ownMessage(error)) || summary(error), trace: trace(error) };
}

/**
 * The body of an `unloadable` frame.
 * @param {any} error
 * @param {string} file
 */
export function unloadable(error, file) {
  const message = summary(error);
  if (/^((ERR_)?MODULE_NOT_FOUND|ERR_UNSUPPORTED_DIR_IMPORT)$/.test(error?.code)) {
    const missing = /'(.+?)'/.exec(message)?.[1] ?? "";
    return {
      message: message.split("\n")[0],
      line: lineMentioning(missing, file),
      help: helpToFind(missing),
    };
  }
  if (error?.name === "SyntaxError") {
    const stack = stackWithPlace(error);
    const line = lineIn(stack, file);
    const elsewhere = line ? undefined : /^\S.*:\d+$/m.exec(stack)?.[0];
    return { message, line, help: elsewhere ? `fix the syntax at ${elsewhere}` : "fix the syntax" };
  }
  const help = error?.help ?? "this ran while the file was imported; fix it, or move it into the function";
  return { message, line: lineIn(String(error?.stack), file), help: String(help) };
}

/** @param {string} missing */
function helpToFind(missing) {
  if (/^[./]/.test(missing)) return "check the path; a folder needs an index.js or index.ts";
  // No package has such a name.
  if (/^(@\/|[~$#])/.test(missing)) return "check the path, and `paths` in tsconfig.json";
  return `check the name, or run \`npm install ${missing}\` in the app folder`;
}

/** @param {unknown} error */
export function trace(error) {
  try {
    const lines = inspect(error).split("\n");
    return lines.filter((line) => !line.includes(OURS)).join("\n");
  } catch {
    return summary(error);
  }
}

/** @param {unknown} error */
export function summary(error) {
  try {
    if (typeof error === "string") return error;
    if (!(error instanceof Error || types.isNativeError(error))) return inspect(error, { breakLength: Infinity });
    return error.name === "Mistake" ? error.message : Error.prototype.toString.call(error);
  } catch {
    return "an error that cannot be shown";
  }
}

/** @param {any} error */
function ownMessage(error) {
  try {
    return typeof error?.message === "string" ? String(error.message) : "";
  } catch {
    return "";
  }
}

/**
 * Node keeps the place of a module's syntax error hidden until the error leaves a script, so make it leave one.
 * @param {Error} error
 */
export function stackWithPlace(error) {
  const before = String(error.stack);
  try {
    runInNewContext("throw error", { error }, { filename: OURS });
  } catch {
    // It is the same error, with a longer stack.
  }
  return String(error.stack).startsWith(OURS) ? before : String(error.stack);
}

/**
 * @param {string} stack
 * @param {string} file
 */
export function lineIn(stack, file) {
  try {
    const real = realpathSync(file);
    const after = stack.replaceAll(pathToFileURL(real).href, real).split(`${real}:`)[1];
    return Number.parseInt(after ?? "", 10) || undefined;
  } catch {
    return undefined;
  }
}

/**
 * The first line that imports `missing`. A failed import has no place in its stack.
 * @param {string} missing
 * @param {string} file
 */
export function lineMentioning(missing, file) {
  const name = basename(missing);
  try {
    const specifiers = readFileSync(file, "utf8")
      .split("\n")
      .map((line) => /\b(?:from|import|require)\s*\(?\s*["'](.+?)["']/.exec(line)?.[1]);
    return specifiers.findIndex((specifier) => specifier?.split("/").includes(name)) + 1 || undefined;
  } catch {
    return undefined;
  }
}
