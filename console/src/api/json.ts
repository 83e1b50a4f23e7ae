export type JsonObject = Record<string, unknown>;

/** Absent from older browsers. */
const { rawJSON, isRawJSON } = JSON as {
  rawJSON?: (source: string) => unknown;
  isRawJSON?: (value: unknown) => boolean;
};

/** Like `JSON.parse`, but a huge integer keeps its digits: an approver must see the id that the tool will get. */
export function parseJson<T = unknown>(text: string): T {
  return JSON.parse(text, (_key, value: unknown, context?: { source: string }) => {
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded && context && rawJSON ? rawJSON(context.source) : value;
  });
}

/** Whether a parsed value is an object or an array. */
export const isStructure = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !isRawJSON?.(value);

/** The object or array that the text holds, if it holds one. */
export function structureIn(text: string): object | undefined {
  try {
    const value = parseJson(text);
    return isStructure(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export function objectIn(text: string): JsonObject | undefined {
  const value = structureIn(text);
  return Array.isArray(value) ? undefined : (value as JsonObject | undefined);
}

/** Throws, in words for whoever typed it, unless the text is JSON. `what` begins that sentence. */
export function typedJson(text: string, what: string): unknown {
  try {
    return parseJson(text);
  } catch {
    throw new Error(`${what} must be JSON. Check the quotes and commas.`);
  }
}

export const prettyJson = (value: unknown): string => JSON.stringify(value, null, 2);
