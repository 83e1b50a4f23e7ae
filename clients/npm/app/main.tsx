// A chat on another origin than the server. The page's query gives the server, the token and the threads.

import { createClient } from "everthread/client";
import { useThread } from "everthread/react";
import { StrictMode, useState } from "react";
import { createRoot } from "react-dom/client";

const query = new URLSearchParams(location.search);
const client = createClient({ url: query.get("server")!, token: query.get("token")! });

function Chat({ threadId }: { threadId: string }) {
  const { loaded, messages, interrupts, outage, refusal, send, answer } = useThread(client, threadId);
  const said = messages.filter(({ role, content }) => role !== "tool" && content);
  return (
    <main aria-busy={!loaded}>
      <ul>
        {said.map(({ id, content }) => (
          <li key={id}>{content}</li>
        ))}
      </ul>
      {interrupts.map(
        ({ interruptId, value }) =>
          value.kind === "tool" && (
            <button key={interruptId} onClick={() => answer({ [interruptId]: { payload: "once" } })}>
              Allow {value.detail.toolName}
            </button>
          ),
      )}
      {outage && <p role="status">Reconnecting</p>}
      {refusal && <p role="alert">{refusal.message}</p>}
      <form action={async (form) => void (await send(String(form.get("text"))))}>
        <input name="text" aria-label="Message" />
      </form>
    </main>
  );
}

function App() {
  const threads = query.getAll("thread");
  const [shown, show] = useState(threads[0]);
  return (
    <>
      <select aria-label="Thread" onChange={({ target }) => show(target.value)}>
        {threads.map((id) => (
          <option key={id}>{id}</option>
        ))}
      </select>
      <Chat threadId={shown} />
    </>
  );
}

createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <App />
  </StrictMode>,
);
