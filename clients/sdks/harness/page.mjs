// Stands in for a web page. Each line of input is {code, values}: the body of an async function, which is run with
// those values and everything in `scope` as its variables. Each gets one line of output, {value} or {error}.
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 30_000;
const AsyncFunction = /** @type {FunctionConstructor} */ ((async () => {}).constructor);

/**
 * Imports one of the client packages.
 * @param {string} name
 */
const load = (name) => import(name);

/**
 * Waits for a check to hold, and gives its value.
 * @param {() => unknown} check
 */
async function until(check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    const value = await check();
    if (value) return value;
  }
  throw new Error(`still not true: ${check}`);
}

/**
 * Renders a React component that only calls a hook. `now` is what the hook last returned.
 * @param {() => unknown} hook
 */
async function mount(hook) {
  const [{ createElement }, { create }] = await Promise.all([load("react"), load("react-test-renderer")]);
  /** @type {{ now?: unknown, unmount: () => void }} */
  const view = { unmount: () => root.unmount() };
  const root = create(createElement(() => void (view.now = hook())));
  await until(() => view.now);
  return view;
}

// `it` holds whatever a test keeps from one call to the next.
const scope = { it: {}, load, mount, until };

// Standard output is for the replies alone.
console.log = console.info = console.debug = console.error;
// A browser logs these and goes on.
process.on("unhandledRejection", (error) => console.error("unhandled:", error));

for await (const line of createInterface({ input: process.stdin })) {
  const { code, values } = JSON.parse(line);
  const variables = { ...scope, ...values };
  let reply;
  try {
    const value = await new AsyncFunction(...Object.keys(variables), code)(...Object.values(variables));
    reply = JSON.stringify({ value: value ?? null });
  } catch (error) {
    reply = JSON.stringify({ error: error instanceof Error ? error.stack : String(error) });
  }
  process.stdout.write(`${reply}\n`);
}
process.exit();
