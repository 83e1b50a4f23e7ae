import { useEffect, useState } from "react";

/** The time, which is read again after each `interval`. Both are in milliseconds. With no interval it stands still. */
export function useNow(interval: number | undefined): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (!interval) return undefined;
    const timer = setInterval(() => setNow(Date.now()), interval);
    return () => clearInterval(timer);
  }, [interval]);
  return now;
}
