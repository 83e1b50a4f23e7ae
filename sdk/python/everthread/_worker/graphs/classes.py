"""Names the classes of stored values, and finds them again in another process."""

import importlib
from functools import lru_cache, reduce
from typing import Any

from langchain_core import messages
from langchain_core.messages import BaseMessage
from pydantic import BaseModel

MESSAGES: dict[str, type[BaseMessage]] = {
    kind.model_fields["type"].default: kind
    for kind in (
        messages.AIMessage,
        messages.AIMessageChunk,
        messages.ChatMessage,
        messages.ChatMessageChunk,
        messages.FunctionMessage,
        messages.FunctionMessageChunk,
        messages.HumanMessage,
        messages.HumanMessageChunk,
        messages.RemoveMessage,
        messages.SystemMessage,
        messages.SystemMessageChunk,
        messages.ToolMessage,
        messages.ToolMessageChunk,
    )
}
"""The classes that a message's `type` is enough to name."""


def name_of(kind: type) -> str:
    if issubclass(kind, BaseModel):
        # `Page[int]` is no attribute of its module.
        kind = kind.__pydantic_generic_metadata__["origin"] or kind
    return f"{kind.__module__}:{kind.__qualname__}"


def find(name: str) -> Any:
    """None if the class has gone, or was defined inside a function."""
    module, _, path = name.partition(":")
    try:
        found = reduce(getattr, path.split("."), importlib.import_module(module))
    except (ImportError, AttributeError):
        return None
    return found if isinstance(found, type) else None


# These caches are bounded because a function that makes a graph may define new classes for each run.
@lru_cache(256)
def empty_defaults(kind: type[BaseMessage]) -> dict[str, type]:
    """The fields that are None, `[]` or `{}` by default, each with the type of that default."""
    optional = {name: field for name, field in kind.model_fields.items() if not field.is_required()}
    defaults = {
        name: field.get_default(call_default_factory=True, validated_data={}) for name, field in optional.items()
    }
    return {name: type(default) for name, default in defaults.items() if default in (None, [], {})}


@lru_cache(256)
def dumps_its_fields(kind: type[BaseModel]) -> bool:
    """False if the model hides a field, adds one, or writes one in a way of its own."""
    decorators = kind.__pydantic_decorators__
    has_own_way = decorators.field_serializers or decorators.model_serializers or decorators.computed_fields
    hides = any(field.exclude for field in kind.model_fields.values())
    return not (has_own_way or hides)
