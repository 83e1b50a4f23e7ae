import { type components, createClient } from "everthread/client";

import { parseJson } from "./json";
import { ROOT } from "./root";

/** The server's records, by their names in its OpenAPI document. */
export type Schemas = components["schemas"];

export type Query = Record<string, string | number | boolean | undefined>;

/** The session cookie is its credential. */
export const client = createClient({ url: ROOT, parseJson });

/** The path of a thread, under which SWR keeps it. */
export const threadPath = (id: string): string => `/api/threads/${encodeURIComponent(id)}`;

/** An idempotency key. `crypto.randomUUID` is missing from pages served over plain HTTP. */
export const freshKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Adds those of the parameters that have a value. */
export function withQuery(path: string, parameters: Query): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}
