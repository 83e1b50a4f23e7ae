// Turns TypeScript into JavaScript: by Node's own type stripping, else by a compiler that the app has installed.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import Module from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { withoutUnusedImports } from "./elision.js";
import { Mistake } from "./errors.js";

/** @typedef {(source: string, file: string) => string} Compiler */

const SCRATCH = fileURLToPath(new URL("../../tsc-", import.meta.url));

/** @type {Compiler} */
export function toJavaScript(source, file) {
  if (!Module.stripTypeScriptTypes) {
    const compile = installedCompiler(file);
    if (compile) return compile(source, file);
    throw new Mistake(
      `Node ${process.versions.node} cannot run TypeScript by itself`,
      "run `npm install typescript` in the app folder, or install Node.js 22.13 or newer",
    );
  }
  try {
    return withoutUnusedImports(Module.stripTypeScriptTypes(source));
  } catch (/** @type {any} */ error) {
    // Enums and the like need more than stripping.
    const unsupported = error.code === "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX";
    const compile = unsupported && installedCompiler(file);
    if (compile) return compile(source, file);
    const help = unsupported ? "run `npm install typescript` in the app folder" : undefined;
    throw syntaxError(error.message, file, /^.*:(\d+)\n/.exec(error.stack)?.[1], help);
  }
}

/**
 * @param {string} file
 * @returns {Compiler | undefined}
 */
function installedCompiler(file) {
  const require = Module.createRequire(file);
  const typescript = find("typescript/package.json", file);
  if (typescript && require("typescript").transpileModule) return withApi(require("typescript"));
  // tsx brings esbuild along.
  const esbuild = find("esbuild", find("tsx/package.json", file) ?? file);
  if (esbuild) return withEsbuild(require(esbuild));
  return typescript ? withProgram(join(dirname(typescript), "bin/tsc")) : undefined;
}

/**
 * @param {string} name
 * @param {string} from
 */
function find(name, from) {
  try {
    return Module.createRequire(from).resolve(name);
  } catch {
    return undefined;
  }
}

/**
 * @param {any} ts TypeScript 6 or older.
 * @returns {Compiler}
 */
function withApi(ts) {
  const compilerOptions = { target: "es2022", module: "esnext", inlineSourceMap: true };
  return (source, file) => {
    const options = { fileName: file, compilerOptions, reportDiagnostics: true };
    const { outputText, diagnostics } = ts.transpileModule(source, options);
    const [first] = diagnostics;
    if (!first) return outputText;
    const line = first.file && first.file.getLineAndCharacterOfPosition(first.start).line + 1;
    throw syntaxError(ts.flattenDiagnosticMessageText(first.messageText, " "), file, line);
  };
}

/**
 * @param {any} esbuild
 * @returns {Compiler}
 */
function withEsbuild(esbuild) {
  return (source, file) => {
    try {
      const options = { loader: "ts", target: "node20", sourcefile: file, sourcemap: "inline" };
      return esbuild.transformSync(source, options).code;
    } catch (/** @type {any} */ error) {
      const first = error.errors?.[0];
      throw first ? syntaxError(first.text, file, first.location?.line) : error;
    }
  };
}

/**
 * From version 7 on, TypeScript is a program that works on files.
 * @param {string} tsc
 * @returns {Compiler}
 */
function withProgram(tsc) {
  const flags = "--ignoreConfig --noCheck --noResolve --inlineSourceMap --target es2022 --module preserve".split(" ");
  return (source, file) => {
    const cwd = mkdtempSync(SCRATCH);
    try {
      writeFileSync(join(cwd, "input.ts"), source);
      const run = spawnSync(process.execPath, [tsc, ...flags, "input.ts"], { cwd, encoding: "utf8" });
      const [, line, message] = /^input\.ts\((\d+),\d+\): error \w+: (.*)/m.exec(run.stdout) ?? [];
      if (message) throw syntaxError(message, file, line);
      if (run.status !== 0) throw new Mistake(`tsc failed: ${run.stdout}${run.stderr}`, "install `typescript` again");
      return withSource(readFileSync(join(cwd, "input.js"), "utf8"), file);
    } finally {
      rmSync(cwd, { recursive: true, force: true });
    }
  };
}

/**
 * Points the inline source map of `code` at `file`, so that stacks name the user's file and not our copy.
 * @param {string} code
 * @param {string} file
 */
function withSource(code, file) {
  return code.replace(/(?<=sourceMappingURL=data:application\/json;base64,)\S+\s*$/, (encoded) => {
    const map = JSON.parse(Buffer.from(encoded, "base64").toString());
    return Buffer.from(JSON.stringify({ ...map, sources: [file] })).toString("base64");
  });
}

/**
 * @param {string} message
 * @param {string} file
 * @param {string | number | undefined} line
 * @param {string} help
 */
function syntaxError(message, file, line, help = "fix the syntax") {
  const at = line ? `${file}:${line}` : file;
  return new Mistake(`SyntaxError: ${message}`, `${help} (${at})`, at);
}
