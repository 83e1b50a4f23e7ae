import { useRef, useState } from "react";
import { useLocation } from "wouter";

import { client, freshKey, type Schemas } from "../api/client";
import { prettyJson, typedJson } from "../api/json";
import { useKept } from "../session/kept";
import { runHref } from "../shell/links";
import { Dialog } from "../ui/Dialog";
import { labelOf } from "./runs";

interface Props {
  routes: Schemas["Route"][];
  /** The key of the route to offer first. */
  suggested: string;
  onClose: () => void;
}

export function StartDialog({ routes, suggested, onClose }: Props) {
  const [key, choose] = useState(suggested);
  const route = routes.find((it) => it.route === key) ?? routes.find(({ chats }) => !chats) ?? routes[0]!;
  // It stays, since the next run is often a variation of the last.
  const [typed, setTyped] = useKept<string | null>(`input.${route.route}`, null);
  const [, navigate] = useLocation();
  const opening = useRef(freshKey());
  const takesText = route.chats && route.params.length === 0;
  const text = typed ?? (takesText ? "" : prettyJson(exampleFor(route)));

  async function start() {
    const input = takesText ? { messages: [{ role: "user", content: text }] } : typedJson(text, "The input");
    // Sending the same again, after an answer was lost, starts no second run.
    const run = await client.runs.create({ route: route.route, input }, { key: opening.current });
    navigate(runHref(run.id));
  }
  function revise(change: () => void) {
    opening.current = freshKey();
    change();
  }

  return (
    <Dialog title="Start a run" confirm="Start" wide onConfirm={start} onClose={onClose}>
      <label className="field">
        What to run
        <select value={route.route} onChange={({ target }) => revise(() => choose(target.value))}>
          {routes.map((option) => (
            <option key={option.route} value={option.route}>
              {labelOf(option)}
            </option>
          ))}
        </select>
      </label>
      {route.description && <p className="muted">{route.description}</p>}
      <label className="field">
        {takesText ? "Message" : "Input, as JSON"}
        <textarea
          className={takesText ? undefined : "code"}
          required
          rows={8}
          dir="auto"
          spellCheck={takesText}
          value={text}
          onChange={({ target }) => revise(() => setTyped(target.value))}
        />
      </label>
    </Dialog>
  );
}

function exampleFor({ chats, params }: Schemas["Route"]): object {
  const messages = chats ? { messages: [{ role: "user", content: "" }] } : {};
  return { ...Object.fromEntries(params.map((name) => [name, ""])), ...messages };
}
