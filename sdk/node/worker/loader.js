// Module hooks for the app's own files: `everthread` needs no install, TypeScript runs, and a file is an ES module or
// CommonJS according to what it says, whatever package.json does or does not say.

import { readFileSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import { isMainThread } from "node:worker_threads";

import { locate } from "./paths.js";
import { toJavaScript } from "./typescript.js";

const SDK = new URL("../index.js", import.meta.url).href;
const BESIDE = "everthread-beside:";
const COMMONJS_NAMES = ["exports", "require", "module", "__filename", "__dirname"];

/**
 * A specifier that gives our own code the module that `file` would get for `specifier`.
 * @param {string} file
 * @param {string} specifier
 */
export function beside(file, specifier) {
  return `${BESIDE}${specifier}?${pathToFileURL(file).href}`;
}

/** @type {import("node:module").ResolveHookSync} */
export function resolve(specifier, context, next) {
  if (specifier === "everthread") return { url: SDK, format: "module", shortCircuit: true };
  if (specifier.startsWith(BESIDE)) {
    const [wanted = "", parentURL] = specifier.slice(BESIDE.length).split("?");
    return next(wanted, { ...context, parentURL });
  }
  /** @param {unknown} error */
  const asTypeScriptWould = (error) => {
    const { parentURL } = context;
    const file = parentURL?.startsWith("file:") && locate(specifier, fileURLToPath(parentURL));
    if (!file) throw error;
    return { url: pathToFileURL(file).href, shortCircuit: true };
  };
  try {
    // On the hooks' own thread, `next` is asynchronous.
    const resolved = next(specifier, context);
    return resolved instanceof Promise ? /** @type {any} */ (resolved.catch(asTypeScriptWould)) : resolved;
  } catch (error) {
    return asTypeScriptWould(error);
  }
}

/** @type {import("node:module").LoadHookSync} */
export function load(url, context, next) {
  const file = url.startsWith("file:") ? fileURLToPath(url) : "";
  // TypeScript and bundlers import JSON without the attribute that Node asks for.
  const isJson = file.endsWith(".json") && isOwn(file) && context.importAttributes;
  if (isJson) return next(url, { ...context, importAttributes: { type: "json" } });
  const own = readOwn(file);
  if (!own) return next(url, context);
  // On the hooks' own thread, CommonJS with a source would get a `require` that is only an imitation.
  const source = own.format === "commonjs" && !isMainThread ? undefined : own.source;
  return { format: own.format, source, shortCircuit: true };
}

/**
 * Reads `file` as JavaScript, if it is the app's own, and is TypeScript or has a name that leaves its format open.
 * @param {string} file
 * @returns {{ format: "module" | "commonjs", source: string } | undefined}
 */
export function readOwn(file) {
  if (!/\.(js|m?ts)$/.test(file) || !isOwn(file)) return undefined;
  const text = readFileSync(file, "utf8").replace(/^\uFEFF/, "");
  const source = file.endsWith("ts") ? toJavaScript(text, file) : text;
  if (file.endsWith(".mts")) return { format: "module", source };
  try {
    compileFunction(source, COMMONJS_NAMES);
    return { format: "commonjs", source };
  } catch {
    // A real syntax error shows again when the module is compiled.
    return { format: "module", source };
  }
}

/** @param {string} file */
function isOwn(file) {
  return !file.includes("/node_modules/");
}
