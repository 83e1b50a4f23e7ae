// The usage report, as the charts need it.

import type { ApiError } from "everthread/client";
import useSWR from "swr";

import { client, type Schemas, withQuery } from "../api/client";
import type { Read } from "../api/hooks";

export type Group = Schemas["UsageGroup"];
export type Measure = "tokens" | "cost";

/** In milliseconds. */
const DAY = 86_400_000;

/** The days of a period that ends today, oldest first. They are in UTC, as the ledger's are. */
export function daysOf(period: string): string[] {
  const now = new Date();
  const count = period === "month" ? now.getUTCDate() : Math.min(Math.max(Number(period) || 1, 1), 366);
  return Array.from({ length: count }, (_, index) =>
    new Date(now.getTime() - (count - 1 - index) * DAY).toISOString().slice(0, 10),
  );
}

export const amountOf = (group: Group, measure: Measure): number =>
  measure === "cost" ? (group.cost ?? 0) : group.total_tokens;

/** All the groups, however many pages they fill. */
export function useReport(group_by: string, since: string | undefined): Read<Group[]> {
  async function read() {
    const groups: Group[] = [];
    let cursor: string | undefined;
    do {
      const page = await client.request<Schemas["UsageReport"]>(withQuery("/api/usage", { group_by, since, cursor }));
      groups.push(...page.groups);
      cursor = page.next_cursor ?? undefined;
    } while (cursor);
    return groups;
  }
  return useSWR<Group[], ApiError>(["usage", group_by, since], read);
}
