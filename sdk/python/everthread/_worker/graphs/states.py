"""Puts LangGraph's snapshots into the shapes that its SDKs read."""

from collections.abc import Mapping
from typing import Any

from langgraph.types import PregelTask, StateSnapshot

_CHECKPOINT_KEYS = ("thread_id", "checkpoint_ns", "checkpoint_id", "checkpoint_map")


def state(snapshot: StateSnapshot) -> dict[str, Any]:
    own = checkpoint(snapshot.config) if snapshot.created_at else None
    parent = checkpoint(snapshot.parent_config)
    return {
        "values": snapshot.values,
        "next": list(snapshot.next),
        "tasks": [_task(task) for task in snapshot.tasks],
        "metadata": snapshot.metadata,
        "created_at": snapshot.created_at,
        "checkpoint": own,
        "parent_checkpoint": parent,
        "interrupts": list(snapshot.interrupts),
        "checkpoint_id": own and own["checkpoint_id"],
        "parent_checkpoint_id": parent and parent["checkpoint_id"],
    }


def checkpoint(config: Mapping[str, Any] | None) -> dict[str, Any] | None:
    if not config:
        return None
    return {key: config["configurable"][key] for key in _CHECKPOINT_KEYS if key in config["configurable"]}


def debug_event(event: dict[str, Any]) -> dict[str, Any]:
    """In the mode `debug`, LangGraph's server names a checkpoint beside each config."""
    if event["type"] != "checkpoint":
        return event
    payload = event["payload"]
    named = {
        "checkpoint": checkpoint(payload["config"]),
        "parent_checkpoint": checkpoint(payload["parent_config"]),
        "tasks": [_debug_task(dict(task)) for task in payload["tasks"]],
    }
    return {**event, "payload": payload | named}


def _debug_task(task: dict[str, Any]) -> dict[str, Any]:
    if task.get("state"):
        task["checkpoint"] = checkpoint(task.pop("state"))
    return task


def _task(task: PregelTask) -> dict[str, Any]:
    return {
        "id": task.id,
        "name": task.name,
        "path": task.path,
        "error": task.error,
        "interrupts": list(task.interrupts),
        "checkpoint": None if isinstance(task.state, StateSnapshot) else checkpoint(task.state),
        "state": state(task.state) if isinstance(task.state, StateSnapshot) else None,
        "result": task.result,
    }
