// A file loaded as a thread endpoint.

import { createContext } from "./context.js";
import { importFunction } from "./exports.js";
import { readRequest, writeResponse } from "./http.js";

const HELP =
  "add `export default async (request, ctx) => ...`; if this file is a helper, start its name with an underscore";

/** @type {import("./serve.js").Loader} */
export async function loadEndpoint(file) {
  const { run } = await importFunction(file, HELP);
  return {
    invoke: async ({ input, identity }, call) =>
      writeResponse(await run(readRequest(input), createContext(identity, call))),
  };
}
