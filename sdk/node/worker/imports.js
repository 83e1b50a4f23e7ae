// Makes `import` and `require` follow the rules of hooks.js, by the best means that this Node has.

import Module from "node:module";
import { fileURLToPath } from "node:url";

import * as hooks from "./hooks.js";

const SDK_PARENT = fileURLToPath(new URL("../..", import.meta.url));

export function install() {
  if (!Module.register) {
    console.error(`${process.execPath} is Node ${process.versions.node}, which is too old`);
    process.exit(1);
  }
  process.setSourceMapsEnabled(true);
  patchRequire();
  if (Module.registerHooks) Module.registerHooks({ resolve: hooks.resolve, load: hooks.load });
  // This older way costs a thread, on which hooks.js is loaded again.
  else Module.register("./hooks.js", import.meta.url);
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
