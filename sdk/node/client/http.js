/** @import { ClientOptions, RequestOptions } from "./index.js" */

import { ApiError, causeOf, refusalIn } from "./error.js";
import { fetchWithProgress } from "./progress.js";

/** @param {string} id */
export const threadPath = (id) => `/api/threads/${encodeURIComponent(id)}`;

/** Requests to one server, as one user. They fail with an `ApiError`, or with the reason of their signal. */
export class Http {
  #base;
  #token;
  #headers;

  /** @param {ClientOptions} options */
  constructor({ url, token, headers, parseJson = JSON.parse }) {
    this.#base = url.replace(/\/+$/, "");
    this.#token = token;
    this.#headers = headers;
    this.parseJson = parseJson;
  }

  /**
   * @param {string} path
   * @param {RequestOptions["query"]} [query]
   */
  url(path, query = {}) {
    // Resolved this late so that a page with a relative address can still be rendered on a server.
    const page = globalThis.location?.href;
    const url = URL.canParse(this.#base + path, page) ? new URL(this.#base + path, page) : undefined;
    if (!url?.protocol.startsWith("http")) {
      throw new ApiError(0, "invalid_url", `The client's \`url\` must be an http or https address: ${this.#base}`);
    }
    for (const [name, value] of Object.entries(query)) if (value !== undefined) url.searchParams.set(name, `${value}`);
    return url;
  }

  /**
   * @param {string} path
   * @param {RequestOptions} [options]
   * @returns {Promise<any>}
   */
  async json(path, options = {}) {
    const text = await this.#read(path, options, (response) => response.text());
    try {
      return text ? this.parseJson(text) : undefined;
    } catch (cause) {
      const message = `The answer from ${this.url(path)} is not JSON. Is the client's \`url\` that of the server?`;
      throw new ApiError(200, "unexpected_response", message, { cause });
    }
  }

  /**
   * @param {string} path
   * @param {RequestOptions} [options]
   */
  blob(path, options = {}) {
    return this.#read(path, options, (response) => response.blob());
  }

  /**
   * @template T
   * @param {string} path
   * @param {RequestOptions} options
   * @param {(response: Response) => Promise<T>} readBody
   */
  async #read(path, { method, query, body, headers, signal, onProgress }, readBody) {
    const url = this.url(path, query);
    const init = { method, signal, body: JSON.stringify(body), headers: await this.#withCredential(headers) };
    if (body !== undefined) init.headers.set("content-type", "application/json");
    /** @type {(cause: unknown) => never} */
    const unreachable = (cause) => {
      signal?.throwIfAborted();
      throw new ApiError(0, "unreachable", `The server at ${url.origin} cannot be reached: ${causeOf(cause)}`, {
        cause,
      });
    };
    const isReported = onProgress && "XMLHttpRequest" in globalThis;
    const response = await (isReported ? fetchWithProgress(url, init, onProgress) : fetch(url, init)).catch(
      unreachable,
    );
    if (!response.ok) throw refusalIn(response.status, await response.text().catch(unreachable));
    return readBody(response).catch(unreachable);
  }

  /** @param {Record<string, string>} [extra] */
  async #withCredential(extra) {
    const token = await this.#currentToken();
    const given = { ...(token && { authorization: `Bearer ${token}` }), ...this.#headers, ...extra };
    const headers = new Headers();
    for (const [name, value] of Object.entries(given)) {
      try {
        headers.set(name, value);
      } catch {
        // The platform's own error quotes the value, which may be a secret.
        throw new ApiError(0, "invalid_header", `The header \`${name}\` has a character that HTTP does not allow.`);
      }
    }
    return headers;
  }

  async #currentToken() {
    const token = this.#token;
    try {
      return typeof token === "function" ? await token() : token;
    } catch (cause) {
      throw new ApiError(0, "no_token", `The client's \`token\` function failed: ${causeOf(cause)}`, { cause });
    }
  }
}
