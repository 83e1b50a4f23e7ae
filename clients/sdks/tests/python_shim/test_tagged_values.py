"""The tagged JSON in which the Python shim stores and shows a graph's data."""

import dataclasses
import enum
import ipaddress
import json
import math
import re
import threading
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any, Generic, TypeVar
from uuid import UUID

import pytest
from everthread._worker.errors import MistakeError
from everthread._worker.graphs.decode import decode
from everthread._worker.graphs.encode import shown, stored
from langchain_core import messages
from langchain_core.documents import Document
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.serde.types import _DeltaSnapshot
from langgraph.store.base import Item
from langgraph.types import Command, Interrupt, Overwrite, Send
from pydantic import BaseModel, ConfigDict, Field, RootModel, SecretStr, field_validator, v1

T = TypeVar("T")
NOON = datetime(2030, 1, 2, 12, tzinfo=UTC)
ID = UUID(int=7)
HELLO = HumanMessage("Hello", id="1")
Point = namedtuple("Point", "x y")


class Colour(str, enum.Enum):
    RED = "red"


class Access(enum.Flag):
    READ = 1
    WRITE = 2


class Note(AIMessage):
    topic: str = ""


class State(BaseModel):
    model_config = ConfigDict(extra="allow")

    history: list[Any] = []
    due: datetime | None = None
    title: str = Field("", alias="Title")

    @field_validator("title")
    @classmethod
    def mark(cls, title):
        return f"{title}!"


class Page(BaseModel, Generic[T]):
    items: list[T]


class Account(BaseModel):
    name: str
    password: str = Field("", exclude=True)


class Tags(RootModel[list[str]]):
    pass


class Old(v1.BaseModel):
    size: int


@dataclasses.dataclass(frozen=True, slots=True)
class Draft:
    @dataclasses.dataclass
    class Part:
        text: str
        length: int = dataclasses.field(init=False)

        def __post_init__(self):
            self.text += "."
            self.length = len(self.text)

    parts: list[Any]


def through_json(data):
    return json.loads(json.dumps(data, allow_nan=False))


def round_trip(value):
    return decode(through_json(stored(value, "channel")))


def view(data):
    """What the server makes of tagged JSON for its clients."""
    if isinstance(data, dict) and "$" in data:
        data = data["v"]
    if isinstance(data, dict):
        return {key: view(item) for key, item in data.items()}
    return [view(item) for item in data] if isinstance(data, list) else data


# Each value, and what clients see of it.
VALUES = [
    ({"b": [1, 1.0, None, True, "é\0"], "a": {}}, {"b": [1, 1.0, None, True, "é\0"], "a": {}}),
    (2**63, "9223372036854775808"),
    (-math.inf, None),
    ((1, (2,)), [1, [2]]),
    ({10, 9, "a"}, [9, 10, "a"]),
    (frozenset({(1, 2)}), [[1, 2]]),
    (deque([1], maxlen=3), [1]),
    ({1: "a", "1": "b", None: "c", "$": "d", ID: "e"}, {"1'": "a", "1": "b", "null": "c", "$": "d", str(ID): "e"}),
    (b"ab\xff", "YWL/"),
    (bytearray(b"a"), "YQ=="),
    (NOON, "2030-01-02T12:00:00+00:00"),
    (date(2030, 1, 2), "2030-01-02"),
    (time(1, 2), "01:02:00"),
    (timedelta(seconds=3), 3.0),
    (timezone(timedelta(hours=1)), "UTC+01:00"),
    (Decimal("1.50"), 1.5),
    (ID, str(ID)),
    (Path("/a/b"), "/a/b"),
    (re.compile("a+", re.IGNORECASE), "a+"),
    (ipaddress.ip_interface("192.0.2.1/24"), "192.0.2.1/24"),
    (SecretStr("hidden"), None),
    (Colour.RED, "red"),
    (Access.READ | Access.WRITE, 3),
    (Point(1, [2]), {"x": 1, "y": [2]}),
    (Draft([Draft.Part("a")]), {"parts": [{"text": "a.", "length": 2}]}),
    (State(Title="a", due=NOON, more={1}), {"history": [], "due": NOON.isoformat(), "title": "a!", "more": [1]}),
    (Page(items=[Account(name="a")]), {"items": [{"name": "a"}]}),
    (Tags(["a"]), ["a"]),
    (Old(size=1), {"size": 1}),
    (Document("a", id="1"), {"id": "1", "metadata": {}, "page_content": "a", "type": "Document"}),
    (HELLO, {"content": "Hello", "type": "human", "id": "1"}),
    (Note("", id="1", topic="a"), {"content": "", "type": "ai", "id": "1", "topic": "a"}),
    (Send("tools", {"a": 1}, timeout=5), {"node": "tools", "args": {"a": 1}}),
    (Command(goto="a", update={"b": 1}), {"graph": None, "update": {"b": 1}, "resume": None, "goto": "a"}),
    (Interrupt("Sure?", "1"), {"value": "Sure?", "id": "1"}),
    (Interrupt("Sure?", "1", response_schema={}), {"value": "Sure?", "id": "1", "response_schema": {}}),
    (Overwrite([1]), {"value": [1], "type": "__overwrite__"}),
    (_DeltaSnapshot([1]), {"value": [1]}),
]


@pytest.mark.parametrize(("value", "expected"), VALUES, ids=[type(value).__name__ for value, _ in VALUES])
def test_a_value_comes_back_the_same_and_is_shown_as_json(value, expected):
    back = round_trip(value)
    assert (back, type(back)) == (value, type(value))
    assert stored(back, "channel") == stored(value, "channel")
    assert view(through_json(stored(value, "channel"))) == view(through_json(shown(value))) == expected


@pytest.mark.parametrize(
    "value",
    [
        AIMessage([{"type": "text", "text": "a"}], tool_calls=[{"name": "add", "args": {"$": NOON}, "id": "1"}]),
        AIMessage("", usage_metadata={"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}, name="bot", mood="ok"),
        ToolMessage([], tool_call_id="1", status="error", artifact=[]),
        messages.AIMessageChunk("", tool_call_chunks=[{"name": "add", "args": '{"a"', "id": "1", "index": 0}]),
        messages.ChatMessage("a", role="critic"),
        messages.SystemMessage("a"),
        messages.RemoveMessage("1"),
        Item(value={"a": 1}, key="k", namespace=("n",), created_at=NOON, updated_at=NOON),
        Page[int](items=[1]),
        10**5000,
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_value_comes_back_equal(value):
    assert round_trip(value) == value


def test_what_langgraph_stores_loosely_comes_back_as_it_would_there():
    @dataclasses.dataclass
    class Local:
        size: int

    loose = [Local(1), defaultdict(list, a=[]), OrderedDict(a=1), Counter("a"), ValueError("no")]
    assert round_trip(loose) == [{"size": 1}, {"a": []}, {"a": 1}, {"a": 1}, "ValueError('no')"]
    assert math.isnan(round_trip(math.nan))


def test_a_model_remembers_which_fields_were_set_and_keeps_the_excluded_ones_from_clients():
    assert round_trip(State(due=NOON)).model_fields_set == {"due"}
    assert "hidden" not in json.dumps(view(stored(Account(name="a", password="hidden"), "channel")))


@pytest.mark.parametrize(
    "wrap",
    [tuple, deque, Draft, Overwrite, _DeltaSnapshot, lambda items: Send("a", State(history=items)), Interrupt],
)
def test_a_message_is_the_same_json_wherever_it_lies(wrap):
    assert json.dumps(stored(HELLO, "channel")) in json.dumps(stored(wrap([HELLO]), "channel"))


@pytest.mark.parametrize(
    "data",
    [
        {"$": "tuple", "v": [1]},
        {"$": "object", "v": {"$": "message", "v": {"type": "system", "content": "a"}}},
        {"$": None},
        [{"a": {"$": "dataclass", "v": {}, "class": "pathlib:Path"}}],
        through_json(stored(NOON, "channel")),
        dumpd(HELLO),
        {"lc": 2, "type": "constructor", "id": ["pathlib", "Path"], "args": ["a"]},
        {"__proto__": {"v": 1}, "__class__": "a"},
    ],
)
def test_plain_data_that_looks_like_a_class_stays_plain(data):
    assert json.dumps(round_trip(data)) == json.dumps(data)
    assert view(shown(data)) == data
    assert round_trip(HumanMessage("", additional_kwargs={"data": data})).additional_kwargs == {"data": data}


@pytest.mark.parametrize("wrap", [lambda bad: bad, lambda bad: State(history=[bad]), lambda bad: Send("a", {1: bad})])
def test_what_cannot_be_stored_is_named_with_its_channel_and_is_shown_as_null(wrap):
    with pytest.raises(MistakeError, match=r"`notes` cannot be stored: .* type lock"):
        stored(wrap(threading.Lock()), "notes")
    assert shown(wrap(threading.Lock())) == shown(wrap(None))


def test_a_value_that_contains_itself_is_refused_and_spoils_no_other_channel():
    loop = []
    loop += [loop, loop]
    with pytest.raises(MistakeError, match="`notes` cannot be stored: its list contains itself"):
        stored(loop, "notes")
    assert view(shown({"notes": loop, "count": 1})) == {"notes": None, "count": 1}
