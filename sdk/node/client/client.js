/** @import { Abortable, Client, Run } from "./index.js" */

import { ApiError } from "./error.js";
import { Http, threadPath } from "./http.js";
import { LiveThread } from "./live.js";
import { backOff } from "./pause.js";
import { readUpload } from "./upload.js";

/** Seconds that one request waits for a run: less than proxies allow a silent response. */
const LONG_POLL = 25;
const UNDER_WAY = new Set(["queued", "running", "sleeping"]);

/** @type {typeof import("./index.js").createClient} */
export function createClient(options) {
  const http = new Http(options);
  return {
    me: () => http.json("/api/me"),
    agents: async () => (await http.json("/api/agents")).agents,
    threads: threads(http),
    messages: messages(http),
    interrupts: interrupts(http),
    runs: runs(http),
    files: files(http),
    request: (path, init) => http.json(path, init),
  };
}

/** @type {(http: Http) => Client["threads"]} */
const threads = (http) => ({
  create: async (body) => (await http.json("/api/threads", { method: "POST", body })).threadId,
  list: (query) => http.json("/api/threads", { query }),
  get: (id) => http.json(threadPath(id)),
  update: (id, body) => http.json(threadPath(id), { method: "PATCH", body }),
  delete: async (id) => void (await http.json(threadPath(id), { method: "DELETE" })),
  messages: (id, query) => http.json(`${threadPath(id)}/messages`, { query }),
  async send(id, message, options) {
    const {
      role = "user",
      content,
      attachments = [],
      key,
    } = typeof message === "string" ? { content: message } : message;
    const uploads = await Promise.all(attachments.map(async (file) => ("data" in file ? file : readUpload(file))));
    const body = { role, content: content || null, attachments: uploads };
    const init = { ...options, body, headers: keyed(key) };
    return (await http.json(`${threadPath(id)}/messages`, { ...init, method: "POST" })).messageId;
  },
  fork: async (id, message_id) =>
    (await http.json(`${threadPath(id)}/_fork`, { method: "POST", body: { message_id } })).threadId,
  state: async (id) => (await http.json(`${threadPath(id)}/_state`)).state,
  setState: async (id, body) => (await http.json(`${threadPath(id)}/_state`, { method: "PATCH", body })).state,
  giveBack: async (id) => void (await http.json(`${threadPath(id)}/_handover`, { method: "DELETE" })),
  stop: async (id) => void (await http.json(`${threadPath(id)}/stop`, { method: "POST" })),
  watch: (id, options = {}) => new LiveThread(http, id, options),
});

/** @type {(http: Http) => Client["messages"]} */
const messages = (http) => ({
  regenerate: (threadId, id) => http.json(`${messagePath(threadId, id)}/regenerate`, { method: "POST" }),
  edit: (threadId, id, content) =>
    http.json(`${messagePath(threadId, id)}/edit`, { method: "POST", body: { content } }),
  rate: (threadId, id, body) => http.json(`${messagePath(threadId, id)}/feedback`, { method: "PUT", body }),
  delete: async (threadId, id) => void (await http.json(messagePath(threadId, id), { method: "DELETE" })),
});

/** @type {(http: Http) => Client["interrupts"]} */
const interrupts = (http) => ({
  list: async (threadId) => (await http.json(`${threadPath(threadId)}/interrupts`)).interrupts,
  inbox: (query) => http.json("/api/interrupts", { query }),
  async answer(threadId, answers) {
    const resume = Object.entries(answers).map(([interruptId, given]) => ({
      interruptId,
      status: "resolved",
      ...given,
    }));
    await http.json(`${threadPath(threadId)}/interrupts`, { method: "POST", body: { resume } });
  },
});

/** @type {(http: Http) => Client["runs"]} */
const runs = (http) => ({
  create: (body, { key } = {}) => http.json("/api/runs", { method: "POST", body, headers: keyed(key) }),
  list: (query) => http.json("/api/runs", { query }),
  get: (id) => http.json(runPath(id)),
  wait: (id, options) => waitForRun(http, id, options),
  cancel: (id) => http.json(`${runPath(id)}/cancel`, { method: "POST" }),
  retry: (id) => http.json(`${runPath(id)}/retry`, { method: "POST" }),
});

/** @type {(http: Http) => Client["files"]} */
const files = (http) => ({
  read: (threadId, path, options) => http.blob(filePath(threadId, path), options),
  url: (threadId, path) => http.url(filePath(threadId, path)).href,
});

/**
 * @param {Http} http
 * @param {string} id
 * @param {Abortable} [options]
 */
async function waitForRun(http, id, { signal } = {}) {
  for (let failures = 0; ;) {
    try {
      /** @type {Run} */
      const run = await http.json(runPath(id), { query: { wait: LONG_POLL }, signal });
      if (!UNDER_WAY.has(run.status)) return run;
      failures = 0;
      // A server that is shutting down may answer at once.
      await backOff(0, signal);
    } catch (error) {
      if (!(error instanceof ApiError && error.isPassing)) throw error;
      await backOff(failures++, signal);
      if (signal?.aborted) throw error;
    }
  }
}

/** @type {(key?: string) => Record<string, string> | undefined} */
const keyed = (key) => (key ? { "idempotency-key": key } : undefined);

/** @type {(threadId: string, id: string) => string} */
const messagePath = (threadId, id) => `${threadPath(threadId)}/messages/${encodeURIComponent(id)}`;

/** @param {string} id */
const runPath = (id) => `/api/runs/${encodeURIComponent(id)}`;

/** @type {(threadId: string, path: string) => string} */
const filePath = (threadId, path) =>
  `${threadPath(threadId)}/fs/${path.split("/").filter(Boolean).map(encodeURIComponent).join("/")}`;
