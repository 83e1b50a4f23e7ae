// Which imports the Node worker drops from TypeScript whose types Node has stripped.

import assert from "node:assert/strict";
import { test } from "node:test";

import { withoutUnusedImports } from "../../../../sdk/node/worker/elision.js";

test("an import that the code does not use is dropped, and no line moves", () => {
  const code = `import Main, {
  Type, // a comment, with a comma
  used as alias,
} from "a";
import { Other } from 'b'
/**
 * Takes a Type.
 */
// And an Other.
Main(alias);`;
  const lines = withoutUnusedImports(code).split("\n");
  assert.deepEqual(lines.slice(0, 5), ['import { default as Main, used as alias } from "a"', "", "", ";", ";"]);
  assert.deepEqual(lines.slice(5), code.split("\n").slice(5));
});

test("every other import is kept, and so is text that looks like one", () => {
  const code = `import "effects";
import {} from "more-effects";
import * as all from "a";
import { inText, spread, état, passedOn } from "b";
import data from "./data.json" with { type: "json" };
export { passedOn };
f(\`http://localhost/\${inText}\`, ...spread, état, \`
import { Shown } from "c";\`);`;
  assert.equal(withoutUnusedImports(code), code);
});
