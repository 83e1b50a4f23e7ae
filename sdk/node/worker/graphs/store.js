// LangGraph's store, kept by the server.

/** @import { Item, Operation } from "@langchain/langgraph-checkpoint" */
/** @import { Call } from "../call.js" */
/** @import { Packages } from "./packages.js" */

/**
 * @param {Packages} packages
 * @param {Call} call
 * @returns {import("@langchain/langgraph").BaseStore}
 */
export function createStore({ langgraph }, call) {
  return Object.assign(Reflect.construct(langgraph.BaseStore, []), {
    /** @param {Operation[]} operations The server handles them in this order. */
    batch: (operations) => Promise.all(operations.map((operation) => perform(operation, call))),
  });
}

/**
 * Lets a node list namespaces. LangGraph wraps the store that nodes get, and its wrapper throws for that.
 * @param {Packages["langgraph"]} langgraph
 */
export function mendStoreWrapper({ AsyncBatchedStore }) {
  /** @this {any} */
  AsyncBatchedStore.prototype.listNamespaces = function (options) {
    return this.store.listNamespaces(options);
  };
}

/**
 * @param {Operation} operation
 * @param {Call} call
 */
async function perform(operation, call) {
  if ("namespacePrefix" in operation) {
    const { namespacePrefix: prefix, filter = null, limit = 10, offset = 0 } = operation;
    return (await call.ask("search_items", { prefix, filter, limit, offset })).map(itemOf);
  }
  if ("value" in operation) {
    const { namespace, key, value } = operation;
    await call.ask("put_item", { namespace, key, value });
    return undefined;
  }
  if ("key" in operation) {
    const found = await call.ask("get_item", { namespace: operation.namespace, key: operation.key });
    return found && itemOf(found);
  }
  const { matchConditions = [], maxDepth = null, limit, offset } = operation;
  /** @param {string} type */
  const paths = (type) => matchConditions.filter(({ matchType }) => matchType === type).map(({ path }) => path);
  const [prefixes, suffixes] = [paths("prefix"), paths("suffix")];
  return await call.ask("list_namespaces", { prefixes, suffixes, max_depth: maxDepth, limit, offset });
}

/**
 * @param {{ namespace: string[], key: string, value: {}, created_at: string, updated_at: string }} item
 * @returns {Item}
 */
function itemOf({ namespace, key, value, created_at, updated_at }) {
  return { namespace, key, value, createdAt: new Date(created_at), updatedAt: new Date(updated_at) };
}
