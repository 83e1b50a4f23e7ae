// Sends one message on a new thread and prints the answer as it streams, with only `fetch` and `WebSocket`.
//
//   EVERTHREAD_TOKEN=… node client.mjs "Where is my order?"      (Node 20 also needs --experimental-websocket)

/**
 * The frames that this client uses. It ignores the others.
 *
 * @typedef {{ type: "thread_status", status: { state: string, reason: string | null } }
 *   | { type: "message_chunk", message_id: string, chunk: string }
 *   | { type: "message_data", message_id: string, data: { status: string } }} Frame
 */

const server = process.env.EVERTHREAD_URL ?? "http://127.0.0.1:3001";
const token = process.env.EVERTHREAD_TOKEN;
const question = process.argv.slice(2).join(" ");

/**
 * Posts `body`, or gets `path` if there is none.
 *
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
async function api(path, body) {
  const response = await fetch(new URL(`/api${path}`, server), {
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Error(`${response.status} from ${path}: ${await response.text()}`);
  return response.json();
}

/**
 * A WebSocket cannot send a header, so it signs in with a ticket.
 *
 * @param {string} threadId
 * @returns {Promise<WebSocket>}
 */
async function connect(threadId) {
  const url = new URL(`/api/threads/${threadId}/stream`, server.replace(/^http/, "ws"));
  const { ticket } = await api("/auth/websocket-ticket", { pathname: url.pathname });
  url.searchParams.set("ticket", ticket);
  const socket = new WebSocket(url);
  return new Promise((resolve, reject) => {
    socket.addEventListener("open", () => resolve(socket));
    socket.addEventListener("error", () => reject(new Error("the stream could not be opened")));
  });
}

/**
 * Prints the next run's text, and resolves with the status in which it ends.
 *
 * @param {WebSocket} socket
 * @returns {Promise<{ state: string, reason: string | null }>}
 */
function printRun(socket) {
  /** @type {Set<string>} The messages whose line is still open. */
  const streaming = new Set();
  return new Promise((resolve, reject) => {
    socket.addEventListener("close", () => reject(new Error("the stream closed before the run ended")));
    socket.addEventListener("message", ({ data }) => {
      /** @type {Frame} */
      const frame = JSON.parse(data);
      if (frame.type === "message_chunk") {
        streaming.add(frame.message_id);
        process.stdout.write(frame.chunk);
      } else if (frame.type === "message_data") {
        if (frame.data.status !== "pending" && streaming.delete(frame.message_id)) process.stdout.write("\n");
      } else if (frame.type === "thread_status" && frame.status.reason !== null) {
        // Only a thread that is running, or has never run, has no reason.
        resolve(frame.status);
      }
    });
  });
}

/** @returns {Promise<void>} */
async function main() {
  if (!token || !question) throw new Error('usage: EVERTHREAD_TOKEN=… node client.mjs "your message"');
  const { agents } = await api("/agents");
  const { threadId } = await api("/threads", { agent_id: agents[0].id });
  // The stream carries no history, so it is opened before the message is sent.
  const socket = await connect(threadId);
  try {
    const message = { role: "user", content: question };
    const [status] = await Promise.all([printRun(socket), api(`/threads/${threadId}/messages`, message)]);
    console.log(`thread ${threadId}: ${status.state} (${status.reason})`);
    if (status.state === "failed") process.exitCode = 1;
  } finally {
    socket.close();
  }
}

try {
  await main();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
