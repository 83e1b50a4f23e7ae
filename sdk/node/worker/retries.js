// How often a tool or a step may be tried again, and how long a step waits in between.

export const MOST_RETRIES = 100;
const FIRST_SECONDS = 0.5;
const LONGEST_SECONDS = 30;

/** @param {any} value */
export function isRetryCount(value) {
  return Number.isInteger(value) && value >= 0 && value <= MOST_RETRIES;
}

/**
 * The seconds to wait before each retry.
 * @param {number} count
 */
export function pauses(count) {
  return Array.from({ length: count }, (_, number) => Math.min(FIRST_SECONDS * 2 ** number, LONGEST_SECONDS));
}
