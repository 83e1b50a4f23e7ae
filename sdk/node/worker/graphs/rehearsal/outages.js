// Tells a provider's outage from a fault of the request. Each provider's client has errors of its own.

const STATUSES = new Set([401, 402, 403, 408, 429]);
const NAME_OR_CODE = /Connect|Timeout|^(ECONN|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_SOCKET)/;

/**
 * Also looks at the errors that caused this one.
 * @param {any} error
 * @returns {boolean}
 */
export function isOutage(error) {
  if (!(error instanceof Object)) return false;
  const { status, statusCode, response, $metadata, name, code, cause } = error;
  const found = status ?? statusCode ?? response?.status ?? $metadata?.httpStatusCode;
  if (STATUSES.has(found) || (found >= 500 && found < 600)) return true;
  if ([error.constructor.name, name, code].some((word) => NAME_OR_CODE.test(word))) return true;
  return cause !== error && isOutage(cause);
}
