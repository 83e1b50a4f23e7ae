// The classes that users' code can import. api.d.ts documents them.

// oxlint-disable no-extraneous-class -- They exist to be recognised.

/** @import * as api from "./api.js" */

/** For `instanceof`. The worker supplies the members. */
export class Context {}

export class WorkflowContext extends Context {}

/** @implements {api.ContextError} */
export class ContextError extends Error {}
ContextError.prototype.name = "ContextError";

/** @implements {api.Response} */
export class Response {
  /**
   * @param {unknown} body
   * @param {api.ResponseHeaders | null} headers
   */
  constructor(body = null, status = 200, headers = null) {
    if (!Number.isInteger(status) || status < 200 || status > 599) {
      throw new TypeError("the status in `new Response(body, status, headers)` must be a number from 200 to 599");
    }
    this.body = body;
    this.status = status;
    this.headers = headers ?? {};
  }
}

// An app may load an installed copy of this module beside the worker's. Each must know the other's instances.
for (const [name, type] of Object.entries({ Context, WorkflowContext, ContextError, Response })) {
  const brand = Symbol.for(`everthread.${name}`);
  Object.defineProperty(type.prototype, brand, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    /** @param {any} value */
    value(value) {
      // A user's subclass inherits this method, and has no brand of its own.
      return this === type ? value?.[brand] === true : Function.prototype[Symbol.hasInstance].call(this, value);
    },
  });
}
