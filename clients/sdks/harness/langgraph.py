"""LangGraph's Python SDK, and the messages that it sends and gets."""

from collections.abc import Iterable
from typing import Any

import langgraph_sdk
from langgraph_sdk.client import SyncLangGraphClient
from langgraph_sdk.schema import StreamPart

from .app import token
from .relay import Relay
from .replies import Json
from .server import Server

APPROVE = {"decisions": [{"type": "approve"}]}


def connect(host: Server | Relay, key: str = token("alice")) -> SyncLangGraphClient:
    return langgraph_sdk.get_sync_client(url=host.url("/langgraph"), api_key=key, timeout=40)


def human(text: str) -> Json:
    return {"messages": [{"role": "user", "content": text}]}


def words(content: Any) -> str:
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def said(messages: Iterable[Json]) -> list[tuple[str, str]]:
    return [(message["type"], words(message["content"])) for message in messages]


def delta(part: StreamPart) -> str:
    data: Any = part.data
    return words(data[0]["content"]) if part.event == "messages" and data[0]["type"] == "AIMessageChunk" else ""
