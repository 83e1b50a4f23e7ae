/** A time since the Unix epoch, or a duration. */
export type Micros = number;

export function formatDuration(span: Micros): string {
  const millis = Math.round(span / 1000);
  if (millis < 1000) return millis < 1 ? "<1 ms" : `${millis} ms`;
  if (millis < 59_950) return `${(millis / 1000).toFixed(1)} s`;
  const seconds = Math.round(millis / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** "1 token", "1,200 tokens". */
export const formatCount = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const formatTime = (date: Date): string => date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** "now", "5m", "3h", and from a day on the date. */
export function formatAge(date: Date): string {
  const minutes = Math.floor((Date.now() - date.getTime()) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  return date.toLocaleDateString([], { month: "short", day: "numeric" });
}
