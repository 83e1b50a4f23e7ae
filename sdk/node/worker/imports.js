// Makes `import` and `require` follow the rules of loader.js, by the best means that this Node has.

import Module from "node:module";
import { fileURLToPath } from "node:url";

import * as hooks from "./loader.js";
import { locate } from "./paths.js";

const SDK_PARENT = fileURLToPath(new URL("../..", import.meta.url));

export function install() {
  process.setSourceMapsEnabled(true);
  patchRequire();
  patchRequirePaths();
  if (Module.registerHooks) Module.registerHooks({ resolve: hooks.resolve, load: hooks.load });
  // This older way costs a thread, on which loader.js is loaded again.
  else Module.register("./loader.js", import.meta.url);
}

/** The hooks leave CommonJS to `require`, which must then agree with them. */
function patchRequire() {
  const { extensions } = Module.createRequire(import.meta.url);
  const builtin = extensions[".js"];
  extensions[".js"] = extensions[".ts"] = (module, file) => {
    module.paths.push(SDK_PARENT);
    const own = hooks.readOwn(file);
    if (own?.format !== "commonjs") return builtin?.(module, file);
    return /** @type {any} */ (module)._compile(own.source, file, "commonjs");
  };
}

/** Has `require` find the files that `import` finds. */
function patchRequirePaths() {
  const internals = /** @type {any} */ (Module);
  const builtin = internals._resolveFilename;
  /** @type {(specifier: string, parent?: { filename?: string }, ...rest: unknown[]) => string} */
  internals._resolveFilename = (specifier, parent, ...rest) => {
    try {
      return builtin.call(Module, specifier, parent, ...rest);
    } catch (error) {
      const file = parent?.filename && locate(specifier, parent.filename);
      if (!file) throw error;
      return file;
    }
  };
}
