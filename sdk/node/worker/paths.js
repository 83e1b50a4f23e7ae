// Finds the file for an import that TypeScript and bundlers take and Node does not: one with no extension, a folder,
// or an alias from tsconfig.json.

import { readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, resolve } from "node:path";
import { runInNewContext } from "node:vm";

import { Mistake } from "./errors.js";

const EXTENSIONS = [".ts", ".js", ".mjs", ".cjs"];
const CONFIGS = ["tsconfig.json", "jsconfig.json"];

/** @typedef {{ baseUrl?: string, paths?: Record<string, string[]>, pathsFolder?: string }} Aliases */

/**
 * @param {string} specifier
 * @param {string} importer
 * @returns {string | undefined}
 */
export function locate(specifier, importer) {
  if (importer.includes("/node_modules/")) return undefined;
  const folder = dirname(importer);
  const isRelative = /^\.\.?(\/|$)/.test(specifier);
  const places = isRelative ? [resolve(folder, specifier)] : aliased(specifier, nearest(folder));
  const isFolder = /(^|\/)\.{0,2}$/.test(specifier);
  const found = places.flatMap((place) => [...(isFolder ? [] : asFile(place)), ...asFolder(place)]).find(isFile);
  return found && realpathSync(found);
}

/** @param {string} place */
function asFile(place) {
  // TypeScript's authors write `./helper.js` for `./helper.ts`.
  return [place, ...EXTENSIONS.map((extension) => place + extension), place.replace(/\.(m?)js$/, ".$1ts")];
}

/** @param {string} place */
function asFolder(place) {
  return EXTENSIONS.map((extension) => join(place, `index${extension}`));
}

/**
 * @param {string} specifier
 * @param {Aliases} aliases
 */
function aliased(specifier, { baseUrl, paths = {}, pathsFolder = "" }) {
  const matches = Object.entries(paths).flatMap(([pattern, targets]) => {
    const [before = "", after] = pattern.split("*");
    const fits = after === undefined ? specifier === before : specifier.startsWith(before) && specifier.endsWith(after);
    const rest = specifier.slice(before.length, specifier.length - (after ?? "").length);
    const rank = after === undefined ? Infinity : before.length;
    return fits ? [{ rank, targets: targets.map((target) => target.replace("*", () => rest)) }] : [];
  });
  const [best] = matches.toSorted((a, b) => b.rank - a.rank);
  const places = best?.targets.map((target) => resolve(baseUrl ?? pathsFolder, target)) ?? [];
  return baseUrl ? [...places, resolve(baseUrl, specifier)] : places;
}

/**
 * @param {string} folder
 * @returns {Aliases}
 */
function nearest(folder) {
  const file = CONFIGS.map((name) => join(folder, name)).find(isFile);
  if (file) return read(file, []);
  return dirname(folder) === folder ? {} : nearest(dirname(folder));
}

/**
 * @param {string} file
 * @param {string[]} extending The files that led here.
 * @returns {Aliases}
 */
function read(file, extending) {
  const { extends: bases = [], compilerOptions: { baseUrl, paths } = {} } = parse(file, extending[0] ?? file);
  const folder = dirname(file);
  const files = [bases].flat().flatMap((base) => baseFile(base, file) ?? []);
  const inherited = files.filter((base) => !extending.includes(base)).map((base) => read(base, [...extending, file]));
  return Object.assign(
    {},
    ...inherited,
    baseUrl === undefined ? {} : { baseUrl: resolve(folder, baseUrl) },
    paths ? { paths, pathsFolder: folder } : {},
  );
}

/**
 * A base that is not installed, as in production, has no aliases to give.
 * @param {string} base
 * @param {string} from
 */
function baseFile(base, from) {
  const folders = base.startsWith(".") ? [dirname(from)] : (createRequire(from).resolve.paths(base) ?? []);
  const files = folders.flatMap((folder) => ["", ".json", "/tsconfig.json"].map((end) => resolve(folder, base + end)));
  return files.find(isFile);
}

/**
 * The file is JSON with comments and trailing commas, all of which JavaScript reads.
 * @param {string} file
 * @param {string} first The file whose folder `${configDir}` stands for.
 */
function parse(file, first) {
  try {
    const folder = JSON.stringify(dirname(first)).slice(1, -1);
    const text = readFileSync(file, "utf8").replaceAll("${configDir}", () => folder);
    // As an array's only item, it may also be absent.
    return runInNewContext(`[${text}\n]`)[0] ?? {};
  } catch (/** @type {any} */ error) {
    throw new Mistake(`${file} cannot be read: ${error.message}`, "fix its syntax");
  }
}

/** @param {string} path */
function isFile(path) {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
