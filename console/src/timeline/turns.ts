import { client, type Query, type Schemas, threadPath, withQuery } from "../api/client";
import type { Page } from "../api/lists";
import type { Micros } from "../ui/format";

export type Bar = Schemas["Bar"];

export type Turn = Schemas["TimedTurn"] & {
  /** How far the server's clock is ahead of this page's. */
  skew: Micros;
};

/** Newest first. */
export async function readTurns(threadId: string, query: Query): Promise<Page<Turn>> {
  const page = await client.request<Schemas["Timeline"]>(withQuery(`${threadPath(threadId)}/_timeline`, query));
  const skew = page.now - Date.now() * 1000;
  return { items: page.turns.map((turn) => ({ ...turn, skew })), next: page.next_cursor ?? undefined };
}
