import type { Run } from "everthread/client";

import type { Schemas } from "../api/client";
import type { Tone } from "../ui/feedback";
import { formatDuration } from "../ui/format";

export const STATUSES: Record<Run["status"], [Tone, string]> = {
  queued: ["neutral", "Queued"],
  running: ["accent", "Running"],
  sleeping: ["accent", "Sleeping"],
  waiting: ["warning", "Waiting"],
  completed: ["success", "Completed"],
  failed: ["danger", "Failed"],
  cancelled: ["neutral", "Cancelled"],
};

export const isOver = ({ status }: Run): boolean => ["completed", "failed", "cancelled"].includes(status);

/** `agent`, `workflow`, `graph` or `chain`. */
export const kindOf = (route: string): string => route.slice(route.lastIndexOf("#") + 1);

export const labelOf = ({ title, kind }: Schemas["Route"]): string => (kind === "agent" ? title : `${title} (${kind})`);

/** From its start to its end, or to now, with all its waits. */
export function durationOf({ started_at, ended_at }: Run): string | undefined {
  if (!started_at) return undefined;
  return formatDuration(((ended_at ? Date.parse(ended_at) : Date.now()) - Date.parse(started_at)) * 1000);
}
