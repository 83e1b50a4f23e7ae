/** In milliseconds. */
const FIRST_RETRY = 250;
const SLOWEST_RETRY = 3000;

/**
 * Resolves after `milliseconds`, or as soon as `signal` aborts.
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function pause(milliseconds, signal) {
  return new Promise((resume) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resume();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", end);
  });
}

/**
 * Waits longer after each failure in a row. The wait varies, so that clients do not all return to a server at once.
 * @param {number} earlierFailures
 * @param {AbortSignal} [signal]
 */
export function backOff(earlierFailures, signal) {
  return pause(Math.min(FIRST_RETRY * 2 ** earlierFailures, SLOWEST_RETRY) * (1 - Math.random() / 4), signal);
}
