// The module `everthread/client`. It is declared in index.d.ts.

export { createClient } from "./client.js";
export { ApiError } from "./error.js";
export { callsOf, isQueued } from "./history.js";
export { readUpload } from "./upload.js";
