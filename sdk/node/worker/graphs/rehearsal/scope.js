// Which rehearsal the running code belongs to.

import { AsyncLocalStorage } from "node:async_hooks";

/**
 * `isInModel` is true inside a real call that the server has allowed. A model may call itself, or one that it wraps.
 * @type {AsyncLocalStorage<{ call: import("../../call.js").Call, isInModel: boolean }>}
 */
export const scope = new AsyncLocalStorage();
