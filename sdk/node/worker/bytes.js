// Bytes travel in frames as base64.

import { types } from "node:util";

/**
 * @param {unknown} data
 * @returns {string | undefined} Nothing, unless `data` is bytes of some kind.
 */
export function base64(data) {
  if (ArrayBuffer.isView(data)) return Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("base64");
  return types.isAnyArrayBuffer(data) ? Buffer.from(data).toString("base64") : undefined;
}
