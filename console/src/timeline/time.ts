import type { Micros } from "../ui/format";
import type { Interval, Span, Turn } from "./turns";

/** A pause is drawn at most this long, as a share of the time in which a model or a tool was at work. */
const LONGEST_PAUSE = 0.25;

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

function covered(intervals: Interval[]): Micros {
  return union(intervals).reduce((sum, { start, end }) => sum + (end - start), 0);
}

const isWork = ({ kind, outcome }: Span): boolean => (kind === "model" || kind === "tool") && outcome !== "waiting";

/** Calls that run side by side count once. */
export function timeIn(turn: Turn, kind: Span["kind"]): Micros {
  return covered(turn.spans.filter((span) => span.kind === kind));
}

/**
 * Places a moment of the turn between 0 and 1. Long pauses are shortened, or an approval that took an hour would leave
 * no room for the work.
 */
export function scaleOf(turn: Turn): (moment: Micros) => number {
  const work = union(turn.spans.filter(isWork));
  const longest = covered(work) * LONGEST_PAUSE || Infinity;
  const pauses = [turn.start, ...work.map(({ end }) => end)]
    .map((start, index) => ({ start, length: (work[index]?.start ?? turn.end) - start }))
    .filter(({ length }) => length > longest);

  function drawn(moment: Micros): number {
    let position = moment - turn.start;
    for (const { start, length } of pauses) {
      if (moment > start) position -= Math.min((moment - start) / length, 1) * (length - longest);
    }
    return position;
  }
  const whole = drawn(turn.end) || 1;
  return (moment) => drawn(moment) / whole;
}
