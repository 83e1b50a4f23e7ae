// Loads LangGraph and LangChain from the app's own node_modules. An app may hold several copies of each, in two
// formats, and their classes differ, so this takes the copy that made the graph.

import { realpathSync } from "node:fs";
import { createRequire } from "node:module";

import { Mistake } from "../errors.js";
import { beside } from "../loader.js";
import { helpToInstall } from "./importing.js";
import { mendStoreWrapper } from "./store.js";

/**
 * @typedef {object} ChainPackages
 * @property {typeof import("@langchain/core/context")} context
 * @property {typeof import("@langchain/core/singletons")} singletons
 */

/**
 * @typedef {object} GraphOnly
 * @property {typeof import("@langchain/langgraph")} langgraph
 * @property {typeof import("@langchain/core/messages")} messages
 * @property {() => Promise<typeof import("@langchain/core/load")>} load
 * @property {() => Promise<typeof import("@langchain/langgraph/zod/schema")>} schemas
 */

/** @typedef {ChainPackages & GraphOnly} Packages */

/** @typedef {(specifier: string) => Promise<any>} Importer */

/**
 * By the class of the graph, which a function that makes graphs keeps from call to call.
 * @type {WeakMap<Function, Packages>}
 */
const loaded = new WeakMap();

/**
 * @param {object} graph
 * @param {string} file The file that exports it.
 */
export async function graphPackages(graph, file) {
  const known = loaded.get(graph.constructor);
  if (known) return known;
  const take = await importerOf(graph, file, "@langchain/langgraph", "pregel", "Pregel");
  /** @type {Packages} */
  const packages = {
    ...(await core(take)),
    langgraph: await take("@langchain/langgraph"),
    messages: await take("@langchain/core/messages"),
    load: () => take("@langchain/core/load"),
    schemas: () => take("@langchain/langgraph/zod/schema"),
  };
  mendStoreWrapper(packages.langgraph);
  loaded.set(graph.constructor, packages);
  return packages;
}

/**
 * @param {object} chain
 * @param {string} file The file that exports it.
 */
export async function chainPackages(chain, file) {
  return await core(await importerOf(chain, file, "@langchain/core", "runnables", "Runnable"));
}

/**
 * Both builds of each copy of LangChain's core that `file` reaches, each with a name.
 * @param {string} file
 * @returns {[string, Importer][]}
 */
export function coreBuilds(file) {
  return [...copies("@langchain/core", realpathSync(file))].flatMap((manifest) => [
    [`import ${manifest}`, (wanted) => import(beside(manifest, wanted))],
    [`require ${manifest}`, async (wanted) => createRequire(manifest)(wanted)],
  ]);
}

/**
 * @param {Importer} take
 * @returns {Promise<ChainPackages>}
 */
async function core(take) {
  return { context: await take("@langchain/core/context"), singletons: await take("@langchain/core/singletons") };
}

/**
 * Imports as the copy of the package `name` does whose class `value` is an instance of.
 * @param {object} value
 * @param {string} file
 * @param {string} name
 * @param {string} module The package's module that exports the class.
 * @param {string} className
 * @returns {Promise<Importer>}
 */
async function importerOf(value, file, name, module, className) {
  const specifier = `${name}/${module}`;
  for (const manifest of copies(name, realpathSync(file))) {
    const require = createRequire(manifest);
    /** @type {Importer[]} */
    const importers = [(wanted) => import(beside(manifest, wanted))];
    // Nobody has used a CommonJS build that is not loaded yet.
    if (require.resolve(name === "@langchain/core" ? specifier : name) in require.cache) {
      importers.unshift(async (wanted) => require(wanted));
    }
    for (const take of importers) if (value instanceof (await take(specifier))[className]) return take;
  }
  throw new Mistake(`the copy of ${name} that this file uses cannot be imported from its folder`, helpToInstall(name));
}

/**
 * The package.json of each copy that `file` reaches, itself or through a package that makes graphs for it. Under
 * pnpm, a file cannot import what only its dependencies depend on.
 * @param {string} name
 * @param {string} file
 */
function copies(name, file) {
  const importers = [file, ...["langchain", "deepagents"].flatMap((maker) => manifestOf(maker, file))];
  return new Set(importers.flatMap((importer) => manifestOf(name, importer)));
}

/**
 * @param {string} name
 * @param {string} importer
 * @returns {[string] | []}
 */
function manifestOf(name, importer) {
  try {
    return [createRequire(importer).resolve(`${name}/package.json`)];
  } catch {
    return [];
  }
}
