"""Makes LangChain's `config` and LangGraph's `context` from what the server sent."""

import dataclasses
from collections.abc import Mapping
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from pydantic import BaseModel

_CHECKPOINT_KEYS = ("checkpoint_id", "checkpoint_ns", "checkpoint_map")
_RESERVED = ("__", "checkpoint_", "langgraph_")


class User(dict[str, Any]):
    """Who the run is for, readable by key and by attribute."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


def config_of(task: Mapping[str, Any]) -> RunnableConfig:
    """As on LangGraph's server, `configurable` also has the keys of `context`, but never in place of the server's."""
    config = {key: value for key, value in task["config"].items() if value is not None}
    context = task.get("context") if isinstance(task.get("context"), dict) else None
    keys = {key: value for key, value in (context or {}).items() if key != "run_id" and not key.startswith(_RESERVED)}
    # To LangGraph, a `checkpoint_id` that is None is not quite the same as none.
    keys |= {key: value for key, value in config["configurable"].items() if value or key not in _CHECKPOINT_KEYS}
    if user := keys.get("langgraph_auth_user"):
        keys["langgraph_auth_user"] = User(user)
        keys["langgraph_auth_permissions"] = user.get("permissions", [])
    return cast(RunnableConfig, {**config, "configurable": keys})


def at_latest(config: RunnableConfig) -> RunnableConfig:
    """The same config, for the newest checkpoint of the root graph."""
    keys = {key: value for key, value in config["configurable"].items() if key not in _CHECKPOINT_KEYS}
    return {**config, "configurable": keys}


def context_of(task: Mapping[str, Any], schema: Any) -> Any:
    """As on LangGraph's server, a run without a `context` gets the keys of `configurable` that the schema names."""
    given = task.get("context")
    if not isinstance(schema, type):
        return given
    names = _field_names(schema)
    values = given or {key: value for key, value in task["config"]["configurable"].items() if key in names}
    if dataclasses.is_dataclass(schema):
        values = {key: value for key, value in values.items() if key in names}
    elif not issubclass(schema, BaseModel):
        return values
    try:
        return schema(**values)
    except (TypeError, ValueError):
        if given:
            raise
        # Most protocols have no way to send a context, and LangGraph itself runs a graph without one.
        return None


def _field_names(schema: type) -> set[str]:
    if dataclasses.is_dataclass(schema):
        return {field.name for field in dataclasses.fields(schema) if field.init}
    return set(schema.model_fields if issubclass(schema, BaseModel) else getattr(schema, "__annotations__", ()))
