import { createClient } from "everthread/client";

import { parseJson } from "./json";
import { ROOT } from "./root";

/** The session cookie is its credential. */
export const client = createClient({ url: ROOT, parseJson });

/** Has a read or a stream include subagents, which nest no deeper, and silent messages. */
export const EVERY_MESSAGE = { depth: 3, includeSilent: true };

/** The path of a thread, under which SWR keeps it. */
export const threadPath = (id: string): string => `/api/threads/${encodeURIComponent(id)}`;

/** Adds those of the parameters that have a value. */
export function withQuery(path: string, parameters: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}
