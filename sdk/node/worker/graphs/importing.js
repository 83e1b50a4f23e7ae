// Imports the file of a graph or a chain. Such a file is often the tip of a project, so an error says in which of the
// app's files the fault lies.

import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { fileURLToPath } from "node:url";

import { lineMentioning, Mistake, stackWithPlace, unloadable } from "../errors.js";
import { importFile } from "../exports.js";

const ROOT = realpathSync(".");
const MISSING = /^Cannot find (?:package|module) '(.+?)'(?: imported from (.+)|\nRequire stack:\n- (.+))/;
const PLACE = /(?:^|\(|at (?:async )?)((?:file:\/\/)?\/[^\n]*?):(\d+)/gm;
const LANGCHAIN_PACKAGE = /^(?:@langchain\/[^/]+|langchain(?=\/|$))/;

/** @param {string} file */
export async function importExports(file) {
  const { exported: values } = await importFile(file).catch((error) => Promise.reject(explain(error, file)));
  // Compiled to CommonJS, a module has its default export one level down.
  if (values.default?.__esModule) values.default = values.default.default;
  return {
    values,
    /**
     * Awaits an export and passes it to `convert`. A failure of either is explained like that of the import.
     * @template T
     * @param {string} name
     * @param {(value: any) => T} convert
     */
    read: async (name, convert) => {
      try {
        return convert(await values[name]);
      } catch (error) {
        throw Object.assign(explain(error, file), { help: `fix the graph \`${name}\`` });
      }
    },
  };
}

/** @param {string} name Of a package. */
export function helpToInstall(name) {
  const names = name === "@langchain/core" ? name : `${name} @langchain/core`;
  return `run \`npm install ${names}\` in ${ROOT}`;
}

/**
 * @param {any} error
 * @param {string} file
 */
function explain(error, file) {
  if (error instanceof Mistake && !error.stack?.startsWith("/")) return error;
  const { message, line, help } = unloadable(error, file);
  const [, missing, importer, requirer] = MISSING.exec(error?.message) ?? [];
  const from = importer ?? requirer;
  const place = missing && from ? { file: from, line: lineMentioning(missing, from) } : firstOwnPlace(error);
  const real = realpathSync(file);
  const isElsewhere = place && place.file !== real && isOwn(place.file);
  const where = isElsewhere ? `${relative(ROOT, place.file)}${place.line ? `:${place.line}` : ""}: ` : "";
  const [name] = LANGCHAIN_PACKAGE.exec(missing ?? "") ?? [];
  const ownLine = place?.file === real ? place.line : line;
  return new Mistake(where + message, name ? helpToInstall(name) : help, `${real}:${ownLine ?? ""}`);
}

/**
 * The innermost place in the error's stack that is in one of the app's own files.
 * @param {any} error
 */
function firstOwnPlace(error) {
  const stack = error?.name === "SyntaxError" ? stackWithPlace(error) : String(error?.stack);
  return [...stack.matchAll(PLACE)]
    .map(([, name = "", line]) => ({ file: name.startsWith("/") ? name : fileURLToPath(name), line: Number(line) }))
    .find(({ file }) => isOwn(file));
}

/** @param {string} file */
function isOwn(file) {
  return file.startsWith(`${ROOT}/`) && !file.includes("/node_modules/");
}
