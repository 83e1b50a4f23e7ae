// Drives the server with the official client. Each line of input is one run, and each line of output what came of it.
import { createInterface } from "node:readline";
import { HttpAgent } from "@ag-ui/client";

const [url, threadId] = process.argv.slice(2);
const agent = new HttpAgent({ url, threadId });

for await (const line of createInterface({ input: process.stdin })) {
  const { add = [], abortOn, replay, ...parameters } = JSON.parse(line);
  const events = [];
  const runner = replay ? replaying(replay) : agent;
  add.forEach((message) => runner.addMessage(message));
  const onEvent = ({ event }) => {
    events.push(event);
    if (event.type === abortOn) runner.abortRun();
  };
  const error = await runner.runAgent(parameters, { onEvent }).then(() => null, String);
  console.log(JSON.stringify({ events, messages: runner.messages, error }));
}

/** A fresh client that is sent stored events as if they were live. */
function replaying(events) {
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const fetch = async () => new Response(body, { headers: { "content-type": "text/event-stream" } });
  return new HttpAgent({ url, threadId, fetch });
}
