"""A page that calls one of LangGraph's two `useStream` hooks."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .app import token
from .langgraph import said
from .page import Page
from .relay import Relay
from .replies import Json
from .server import Server
from .wait import eventually

# The package of each, by the API that it speaks.
HOOKS = {"runs": "@langchain/langgraph-sdk/react", "events": "@langchain/react"}

# The hook of the runs API is set up as in Agent Chat UI.
_MOUNT = """
const [{ useStream }, { useState }] = await Promise.all([load(entry), load("react")]);
const sessionStorage = {
  getItem: (key) => storage[key] ?? null,
  setItem: (key, value) => void (storage[key] = value),
  removeItem: (key) => void delete storage[key],
};
if (api === "runs") globalThis.window = { sessionStorage };
const extra = api === "runs" ? { fetchStateHistory: true, reconnectOnMount: true } : {};
it.storage = storage;
it.view = await mount(() => {
  const [threadId, onThreadId] = useState(thread);
  const stream = useStream({ apiUrl, apiKey, assistantId, threadId, onThreadId, ...extra });
  Object.assign(it, { thread: threadId, messages: stream.messages });
  return stream;
});
"""


class Hook:
    def __init__(
        self,
        page: Callable[[], Page],
        host: Server | Relay,
        api: str,
        assistant: str = "chat",
        thread: str | None = None,
        storage: Json | None = None,
    ) -> None:
        self.js, self._api, self._assistant = page(), api, assistant
        address = {"apiUrl": host.url("/langgraph"), "apiKey": token("alice"), "assistantId": assistant}
        self.js(_MOUNT, entry=HOOKS[api], api=api, thread=thread, storage=storage or {}, **address)

    def send(self, text: str, **options: Any) -> None:
        message = {"messages": [{"id": str(uuid.uuid4()), "type": "human", "content": text}]}
        self.js("void it.view.now.submit(message, options)", message=message, options=options)

    def asked(self) -> Any:
        """Waits for an interrupt, and gives its value."""
        return self.js("return (await until(() => !it.view.now.isLoading && it.view.now.interrupt)).value")

    def answer(self, resume: Any) -> None:
        call = "submit({}, { command: { resume } })" if self._api == "runs" else "respond(resume, { interruptId })"
        self.js(f"const interruptId = it.view.now.interrupt.id; void it.view.now.{call}", resume=resume)

    def shown(self) -> list[tuple[str, str]]:
        assert not (error := self.js("return it.view.now.error && String(it.view.now.error)")), error
        return said(self.js("return it.messages.map(({ type, content }) => ({ type, content }))"))

    def shows(self, *expected: tuple[str, str]) -> None:
        with suppress(AssertionError):
            eventually(lambda: self.shown() == list(expected))
        assert (shown := self.shown()) == list(expected), shown

    def settles(self, *expected: tuple[str, str]) -> None:
        self.shows(*expected)
        self.js("await until(() => !it.view.now.isLoading && !it.view.now.isThreadLoading)")
        self.shows(*expected)

    def reloaded(self, page: Callable[[], Page], host: Server | Relay) -> "Hook":
        place = self.js("return { thread: it.thread, storage: it.storage }")
        self.js.close()
        return Hook(page, host, self._api, self._assistant, **place)
