// Requests and responses, between their form on the wire and the one that users' code knows.

import { Response } from "../index.js";
import { base64 } from "./bytes.js";
import { plain } from "./results.js";

// `fetch` has unpacked the body, so these describe a transfer that is over.
const TRANSFER_HEADERS = new Set([
  "connection",
  "content-encoding",
  "content-length",
  "keep-alive",
  "transfer-encoding",
]);

/**
 * @param {any} wire
 * @returns {import("../index.js").Request}
 */
export function readRequest({ body_base64: bytes, ...fields }) {
  const absent = { body: null, user: null, route_id: null, action: null, thread: null, approving: null, schedule: null };
  const request = { ...absent, ...fields };
  if (typeof bytes === "string") request.body = Buffer.from(bytes, "base64");
  return { ...request, routeId: request.route_id };
}

/** @param {unknown} result What an endpoint returned. */
export async function writeResponse(result) {
  if (result instanceof Response) {
    return { status: result.status, headers: headerPairs(result.headers), ...writeBody(result.body) };
  }
  if (isFetchResponse(result)) {
    const fetched = result.type !== "default";
    const headers = [...result.headers].filter(([name]) => !(fetched && TRANSFER_HEADERS.has(name)));
    return { status: result.status, headers, ...writeBody(result.body && (await result.arrayBuffer())) };
  }
  return { status: 200, headers: [], json: plain(result) };
}

/**
 * `instanceof` would make Node load all of `fetch`, and miss the class of an installed `undici`.
 * @param {any} value
 * @returns {value is globalThis.Response}
 */
export function isFetchResponse(value) {
  return value?.[Symbol.toStringTag] === "Response";
}

/** @param {unknown} body */
function writeBody(body) {
  if (body == null) return {};
  if (typeof body === "string") return { text: body };
  const bytes = base64(body);
  return bytes === undefined ? { json: plain(body, "body") } : { base64: bytes };
}

/** @param {import("../index.js").ResponseHeaders} headers */
function headerPairs(headers) {
  const pairs = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  return pairs.flatMap(([name, values]) => [values ?? []].flat().map((value) => [String(name), String(value)]));
}
