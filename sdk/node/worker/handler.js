// A file loaded as a handler: the code behind one side of a conversation.

import { createContext } from "./context.js";
import { importFunction } from "./exports.js";

/** @type {import("./serve.js").Loader} */
export async function loadHandler(file) {
  const { run } = await importFunction(file, "add `export default async (message, ctx) => ...`");
  return {
    async invoke({ input, identity }, call) {
      // What it returns is ignored, and so need not be JSON.
      await run(input, createContext(identity, call));
    },
  };
}
