"""LangGraph's store, with its items in the server's."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from langgraph.store.base import BaseStore, GetOp, Item, ListNamespacesOp, Op, PutOp, Result, SearchItem, SearchOp

from ..results import plain
from .line import Line


class Store(BaseStore):
    def __init__(self, line: Line) -> None:
        self._line = line

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [_result(op, self._line.ask(*_ask(op))) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return [_result(op, await self._line.aask(*_ask(op))) for op in ops]


def _ask(op: Op) -> tuple[str, dict[str, Any]]:
    if isinstance(op, GetOp):
        return "get_item", {"namespace": op.namespace, "key": op.key}
    if isinstance(op, PutOp):
        return "put_item", {"namespace": op.namespace, "key": op.key, "value": plain(op.value, "value")}
    page = {"limit": op.limit, "offset": op.offset}
    if isinstance(op, SearchOp):
        return "search_items", {"prefix": op.namespace_prefix, "filter": plain(op.filter, "filter"), **page}
    conditions = op.match_conditions or ()
    return "list_namespaces", {
        "prefixes": [condition.path for condition in conditions if condition.match_type == "prefix"],
        "suffixes": [condition.path for condition in conditions if condition.match_type == "suffix"],
        "max_depth": op.max_depth,
        **page,
    }


def _result(op: Op, reply: Any) -> Result:
    if isinstance(op, GetOp):
        return Item(**_item(reply)) if reply else None
    if isinstance(op, SearchOp):
        return [SearchItem(**_item(item)) for item in reply]
    return [tuple(namespace) for namespace in reply] if isinstance(op, ListNamespacesOp) else None


def _item(item: dict[str, Any]) -> dict[str, Any]:
    # Python 3.10 does not read the `Z`.
    times = {key: datetime.fromisoformat(item[key].replace("Z", "+00:00")) for key in ("created_at", "updated_at")}
    return {"namespace": tuple(item["namespace"]), "key": item["key"], "value": item["value"], **times}
