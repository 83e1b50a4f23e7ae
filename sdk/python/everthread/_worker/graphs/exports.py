"""Imports a file, and finds out whether what it exports is a graph or a chain."""

import difflib
import gc
from inspect import isfunction
from types import ModuleType

from .. import imports
from ..call import Call, Entry
from ..errors import MistakeError
from . import project
from .load_errors import explained

_GRAPH_CLASSES = {("langgraph", "Pregel"), ("langgraph", "StateGraph")}
_CHAIN_CLASSES = {("langchain_core", "Runnable")}


class PlainModule:
    """A file that was only probed, or that is named like a graph's or a chain's and holds none."""

    is_async = True

    def describe(self) -> None:
        return None

    def invoke(self, call: Call) -> object:
        raise MistakeError(f"this file no longer exports `{call.request['input']['export']}`")

    def result(self, value: object) -> None:
        return None


def load(kind: str, file: str, export: str | None) -> Entry:
    try:
        module = project.load(file) if kind == "listed_graph" else imports.load(file)
        entry = _entry(kind, module, export) if export else PlainModule()
    except MistakeError:
        raise
    except BaseException as error:
        raise explained(error, file) from error
    if not isinstance(entry, PlainModule):
        _collect_seldom()
    return entry


def _collect_seldom() -> None:
    """LangChain makes many objects for each token, and by default a quarter of a run goes to looking for cycles."""
    gc.freeze()
    gc.set_threshold(50_000)


def _entry(kind: str, module: ModuleType, export: str) -> Entry:
    value = getattr(module, export, None)
    if kind == "chain":
        if not _is_instance(value, _CHAIN_CLASSES):
            return PlainModule()
        from .chain import Chain

        return Chain(value)
    if _is_instance(value, _GRAPH_CLASSES):
        from .graph import FixedGraph

        return FixedGraph(value, export, module)
    if kind == "graph":
        return PlainModule()
    if isinstance(value, type) or not callable(value):
        raise _no_graph(module, export)
    from .factory import GraphFactory

    return GraphFactory(value, export, module)


def _is_instance(value: object, classes: set[tuple[str, str]]) -> bool:
    """Goes by the names of packages and classes, since the packages may not be installed."""
    return any((base.__module__.partition(".")[0], base.__name__) in classes for base in type(value).__mro__)


def _no_graph(module: ModuleType, export: str) -> MistakeError:
    names = vars(module)
    graphs = [name for name, value in names.items() if _is_instance(value, _GRAPH_CLASSES)]
    functions = [name for name, value in names.items() if isfunction(value)]
    nearest = difflib.get_close_matches(export, graphs + functions, 1) or difflib.get_close_matches(
        export, graphs, 1, 0
    )
    hint = (
        f"did you mean `{nearest[0]}`?" if nearest else "name a graph in langgraph.json, or a function that makes one"
    )
    if export in names:
        return MistakeError(f"`{export}` is of type {type(names[export]).__name__}, and not a graph", hint)
    return MistakeError(f"there is no `{export}` in this file", hint)
