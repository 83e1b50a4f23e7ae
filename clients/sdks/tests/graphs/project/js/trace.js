// What lets a test count the runs of a node, hold it, and make it fail.
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Annotation, getConfig } from "@langchain/langgraph";

export const Logged = Annotation.Root({
  log: Annotation({ reducer: (old, more) => old.concat(more), default: () => [] }),
  topic: Annotation(),
});

export async function trace(name) {
  const label = `${getConfig().configurable.thread_id}:${name}`;
  appendFileSync("effects.log", `${label} ${process.pid}\n`);
  while (existsSync(`hold-${label}`)) await sleep(20);
  if (existsSync(`fail-${label}`)) throw new Error(`${name} has failed`);
}

/** A node that adds its name to the log. */
export const step = (name) => async () => {
  await trace(name);
  return { log: [name] };
};
