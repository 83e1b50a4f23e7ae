// Where a turn's bars lie, and how much time they cover.

import type { Micros } from "../ui/format";
import type { Bar } from "./turns";

export interface Interval {
  start: Micros;
  end: Micros;
}

export type Placed = Bar & Interval;

/** A pause is drawn true to scale up to this share of the time in which anything was at work, and ever shorter beyond. */
const TRUE_PAUSE = 0.25;

export const WAITS: Bar["kind"][] = ["approval", "question", "retry", "sleep", "children"];

/** The bars that have begun by `now`. One that goes on reaches that far, or to when it was due. */
export function placed(bars: Bar[], now: Micros): Placed[] {
  return bars.flatMap((bar) => {
    const { kind, started_at: start, ended_at, until } = bar;
    const end = ended_at ?? Math.min(now, (kind === "retry" && until) || now);
    // The attempt that follows a pause is listed while the pause lasts.
    const isToCome = end < start && kind === "model" && bars.some((other) => other.until === start);
    return isToCome ? [] : [{ ...bar, start, end: Math.max(start, end) }];
  });
}

/** The stretches that any of the intervals cover, in order. */
function union(intervals: Interval[]): Interval[] {
  const merged: Interval[] = [];
  for (const { start, end } of intervals.toSorted((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else merged.push({ start, end });
  }
  return merged;
}

/** Those that lie side by side count once. */
export function covered(intervals: Interval[]): Micros {
  return union(intervals).reduce((sum, { start, end }) => sum + (end - start), 0);
}

export function extentOf(intervals: Interval[]): Interval {
  const merged = union(intervals);
  return { start: merged[0]?.start ?? 0, end: merged.at(-1)?.end ?? 0 };
}

export interface Scale {
  /** Places a moment of the turn between 0 and 1. */
  at: (moment: Micros) => number;
  /** Whether any pause is drawn shorter than it was. */
  isSqueezed: boolean;
}

/** Long pauses are shortened, or an approval that took an hour would leave no room for the work. */
export function scaleOf(bars: Placed[]): Scale {
  const turn = extentOf(bars);
  const work = union(
    bars.filter(({ kind, status }) => !WAITS.includes(kind) && kind !== "subagent" && status !== "waiting"),
  );
  const longest = covered(work) * TRUE_PAUSE || Infinity;
  const pauses = [turn.start, ...work.map(({ end }) => end)]
    .map((start, index) => ({ start, length: (work[index]?.start ?? turn.end) - start }))
    .filter(({ length }) => length > longest);

  function drawn(moment: Micros): number {
    let position = moment - turn.start;
    for (const { start, length } of pauses) {
      const saved = length - longest * (1 + Math.log(length / longest) / 2);
      if (moment > start) position -= Math.min((moment - start) / length, 1) * saved;
    }
    return position;
  }
  // While the turn goes on the scale has room to spare, and doubles when that is used up. So its last bar is seen to grow.
  const length = drawn(turn.end) || 1;
  const whole = bars.some(({ ended_at }) => ended_at === null) ? 2 ** Math.ceil(Math.log2(length * 1.1)) : length;
  return { at: (moment) => drawn(moment) / whole, isSqueezed: pauses.length > 0 };
}
