// Drops the imports that only types used, as TypeScript's compilers do. Node's type stripping keeps them, and then
// fails because a module does not export its types.

const IMPORT = /^[ \t]*import\s+(?:([\w$]+)\s*,?\s*)?(?:\{([^}]*)\}\s*)?from\s*(["'][^"'\n]+["'])(?!\s*with\b)/gm;
const COMMENT = /\/\/.*|\/\*[^]*?\*\//g;
// Only at the start of a line is a comment's mark sure not to be inside a quoted string or a regular expression.
const LEADING_COMMENT = /^[ \t]*(?:\/\/.*|\/\*[^]*?\*\/)/gm;

/**
 * Every line keeps its number.
 * @param {string} code With its types stripped.
 */
export function withoutUnusedImports(code) {
  const words = new Set(
    code
      .replace(IMPORT, "")
      .replace(LEADING_COMMENT, "")
      .split(/[^\p{ID_Continue}$]+/u),
  );
  /** @param {string} binding */
  const isUsed = (binding) => words.has(binding.split(/\s+/).at(-1) ?? "");

  return code.replace(IMPORT, (statement, main, /** @type {string} */ list = "", from, at) => {
    if (isInTemplate(code, at)) return statement;
    const named = list
      .replace(COMMENT, "")
      .split(",")
      .map((binding) => binding.trim());
    const bindings = [...(main ? [`default as ${main}`] : []), ...named.filter(Boolean)];
    const used = bindings.filter(isUsed);
    if (used.length === bindings.length) return statement;
    const kept = used.length > 0 ? `import { ${used.join(", ").replace(/\s+/g, " ")} } from ${from}` : ";";
    return kept + statement.replace(/[^\n]/g, "");
  });
}

/**
 * Whether the place may be inside a template literal, such as a prompt that shows code.
 * @param {string} code
 * @param {number} at
 */
function isInTemplate(code, at) {
  return code.slice(0, at).replace(LEADING_COMMENT, "").includes("`");
}
