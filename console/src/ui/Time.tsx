import { formatRelative, formatTime } from "./format";
import { useNow } from "./useNow";

/** "5 minutes ago" or "in 2 days". With `exact` the date and time follow, which are otherwise in its tooltip. */
export function Time({ at, exact }: { at: string; exact?: boolean }) {
  useNow(20_000);
  const date = new Date(at);
  return (
    <time dateTime={at} title={formatTime(date)}>
      {formatRelative(date)}
      {exact && ` (${formatTime(date)})`}
    </time>
  );
}
