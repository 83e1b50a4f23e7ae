/** The failures without a response that may mend by themselves. */
const OUTAGES = new Set(["unreachable", "stream_closed", "no_token"]);

export class ApiError extends Error {
  /** @override */
  name = "ApiError";

  /**
   * @param {number} status
   * @param {string} code
   * @param {string} message
   * @param {{ cause?: unknown }} [options]
   */
  constructor(status, code, message, options) {
    super(message, options);
    this.status = status;
    this.code = code;
    this.isPassing = OUTAGES.has(code) || status === 408 || status === 429 || status >= 500;
  }
}

/**
 * The error in a response that is not a success.
 * @param {number} status
 * @param {string} body
 */
export function refusalIn(status, body) {
  const { error, message } = objectIn(body);
  // `/api` nests its message under `error`, and the Agent Protocol gives `error` as text.
  const reason = [error?.message, message, error].find((text) => typeof text === "string");
  return new ApiError(status, error?.code ?? "unexpected_response", reason ?? `The server answered ${status}.`);
}

/**
 * The words of an error's first cause. Node's `fetch` says only "fetch failed" in the error itself.
 * @param {unknown} error
 * @returns {string}
 */
export function causeOf(error) {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause ? causeOf(error.cause) : error.message;
}

/** @param {string} body */
function objectIn(body) {
  try {
    return JSON.parse(body) ?? {};
  } catch {
    // A proxy's error page.
    return {};
  }
}
