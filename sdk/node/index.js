// The module `everthread`. A worker provides it, so it needs no install.

export * from "./api.js";
