// Finds the name that was probably meant.

/**
 * @param {string} name
 * @param {string[]} candidates
 */
export function nearest(name, candidates) {
  return candidates.toSorted((a, b) => distance(a, name) - distance(b, name)).at(0);
}

/**
 * How many letters must be added, removed or replaced to turn one word into the other.
 * @param {string} from
 * @param {string} to
 */
export function distance(from, to) {
  let row = Array.from({ length: to.length + 1 }, (_, at) => at);
  for (const letter of from) {
    const above = row;
    let left = Infinity;
    row = above.map((cost, at) => {
      const replaced = (above[at - 1] ?? Infinity) + Number(letter !== to[at - 1]);
      return (left = Math.min(left + 1, cost + 1, replaced));
    });
  }
  return row.at(-1) ?? 0;
}
