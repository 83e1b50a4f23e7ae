// A file loaded as the app's policy. A hook that goes unnoticed lets everyone in, so any doubt is an error.

import { readFileSync } from "node:fs";

import { Mistake } from "./errors.js";
import { importFile } from "./exports.js";
import { isFetchResponse, readRequest } from "./http.js";
import { distance } from "./spelling.js";

/** Each hook's name on the wire, and the names that it may be exported by. */
const HOOKS = {
  authenticate: ["authenticate"],
  middleware: ["middleware"],
  thread_access: ["threadAccess", "thread_access"],
};
const HELP = "export a function named `authenticate`, `middleware` or `threadAccess`";
const DECLARATION = /^(?:async\s+)?(?:function|const|let|var)\s+([\w$]+)/gm;
const MAX_TYPOS = 3;

/** @type {import("./serve.js").Loader} */
export async function loadPolicy(file) {
  const { exported, run } = await importFile(file);
  if (run) throw new Mistake("a policy has no default export", HELP);
  const declared = Array.from(readFileSync(file, "utf8").matchAll(DECLARATION), ([, name]) => name);

  /** @type {Map<string, Function>} */
  const hooks = new Map();
  for (const [hook, names] of Object.entries(HOOKS)) {
    const found = findHook(names, exported, declared);
    if (found) hooks.set(hook, found);
  }
  if (hooks.size === 0) throw new Mistake("the policy has no hook", HELP);

  return {
    description: [...hooks.keys()],
    async invoke({ name, input }) {
      const hook = hooks.get(name);
      if (!hook) throw new Mistake(`the policy has no \`${name}\``);
      const verdict = await hook(readRequest(input));
      // As JSON this refusal would be `{}`, which refuses nothing.
      return isFetchResponse(verdict) ? await refusal(verdict) : verdict;
    },
  };
}

/**
 * @param {string[]} names
 * @param {Record<string, unknown>} exported
 * @param {unknown[]} declared The names at the top level of the source.
 */
function findHook(names, exported, declared) {
  const [usual = ""] = names;
  const [name, other] = names.filter((candidate) => candidate in exported);
  if (name) {
    const hook = exported[name];
    if (typeof hook !== "function") throw new Mistake(`\`${name}\` is not a function`, HELP);
    if (other && exported[other] !== hook) throw new Mistake(`both \`${name}\` and \`${other}\` exist`, "keep one");
    return hook;
  }
  const near = Object.keys(exported).find((candidate) => distance(letters(candidate), letters(usual)) <= MAX_TYPOS);
  if (near) throw new Mistake(`\`${near}\` is not a hook`, `rename it to \`${usual}\`, or do not export it`);
  const hidden = names.find((candidate) => declared.includes(candidate));
  if (hidden) throw new Mistake(`\`${hidden}\` is not exported`, "export it, or rename it if it is not the hook");
  return undefined;
}

/** @param {globalThis.Response} response */
async function refusal(response) {
  const isJson = response.headers.get("content-type")?.includes("json");
  return { status: response.status, body: await (isJson ? response.json() : response.text()) };
}

/** @param {string} name */
function letters(name) {
  return name.replaceAll("_", "").toLowerCase();
}
