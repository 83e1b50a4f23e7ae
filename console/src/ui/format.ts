/** A time since the Unix epoch, or a duration. */
export type Micros = number;

/** Each with its length in seconds. */
const UNITS = [
  { short: "d", long: "day", length: 86_400 },
  { short: "h", long: "hour", length: 3600 },
  { short: "min", long: "minute", length: 60 },
  { short: "s", long: "second", length: 1 },
] as const;

/** "80 ms", "4.2 s", and from a minute on in its two largest units: "3 h 20 min". */
export function formatDuration(span: Micros): string {
  const millis = Math.round(span / 1000);
  if (millis < 1000) return millis < 1 ? "<1 ms" : `${millis} ms`;
  if (millis < 59_950) return `${(millis / 1000).toFixed(1)} s`;
  const seconds = Math.round(millis / 1000);
  const [large, small] = UNITS.filter(({ length }) => length <= seconds);
  const rest = Math.floor((seconds % large!.length) / small!.length);
  return `${Math.floor(seconds / large!.length)} ${large!.short}${rest ? ` ${rest} ${small!.short}` : ""}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export const formatNumber = (count: number): string => count.toLocaleString("en");

/** "1 token", "1,200 tokens". */
export const formatCount = (count: number, noun: string): string =>
  `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** With no sign, since the app's prices name no currency. A small cost keeps three digits. */
export const formatCost = (cost: number): string =>
  cost.toLocaleString("en", cost > 0 && cost < 1 ? { maximumSignificantDigits: 3 } : TWO_DECIMALS);

const TWO_DECIMALS = { minimumFractionDigits: 2, maximumFractionDigits: 2 };

export const formatTime = (date: Date): string => date.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function formatRelative(date: Date): string {
  const seconds = (date.getTime() - Date.now()) / 1000;
  const unit = UNITS.slice(0, -1).find(({ length }) => length <= Math.abs(seconds));
  if (!unit) return seconds > 1 ? "in under a minute" : "just now";
  return new Intl.RelativeTimeFormat("en").format(Math.round(seconds / unit.length), unit.long);
}

/** "now", "5m", "3h", and from a day on the date. */
export function formatAge(date: Date): string {
  const minutes = Math.floor((Date.now() - date.getTime()) / 60_000);
  if (minutes < 60) return minutes < 1 ? "now" : `${minutes}m`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)}h`;
  return date.toLocaleDateString([], { month: "short", day: "numeric" });
}

/** A field's name as words: "Order id" for `order_id` or `orderId`. */
export function formatName(name: string): string {
  const words = name.replace(/([a-z\d])([A-Z])(?=[a-z])/g, (_, end, start) => `${end} ${start.toLowerCase()}`);
  return words.replace(/(?<=[^_])_(?=[^_])/g, " ").replace(/^[a-z]/, (first) => first.toUpperCase());
}

export const formatRoles = (roles: string[]): string => roles.join(" or ");
