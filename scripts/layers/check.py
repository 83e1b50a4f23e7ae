"""The rules that a crate's files are held to."""

from collections.abc import Iterator

from .source import Source


def violations(files: dict[str, str], order: list[str], apart: str | None = None) -> list[str]:
    """`files` are by their path below `src`. The folders within the module `apart` must not use each other."""
    sources = [Source.read(name, text) for name, text in files.items() if name != "lib.rs"]
    sources = [source for source in sources if "tests" not in source.module]
    unlisted = [f"{source.name}: its module is not in the order" for source in sources if source.module[0] not in order]
    if unlisted:
        return unlisted
    helpers = Source.read("lib.rs", files.get("lib.rs", "")).functions()
    found = [violation for source in sources for violation in _imports(source, order, apart, helpers)]
    return sorted({*found, *_upward_calls(sources, order)})


def _imports(source: Source, order: list[str], apart: str | None, helpers: set[str]) -> Iterator[str]:
    own = source.module
    for path in source.paths():
        if path[0] not in order and path[0] not in helpers:
            yield f"{source.name}: name the module that `{path[0]}` comes from"
        elif path[0] in order[: order.index(own[0])]:
            yield f"{source.name}: `{own[0]}` must not use `{path[0]}`, which stands above it"
        elif own[0] == path[0] == apart and len(own) > 1 and len(path) > 2 and own[1] != path[1]:
            yield f"{source.name}: `{own[1]}` must not use `{path[1]}`, which stands beside it"


def _upward_calls(sources: list[Source], order: list[str]) -> Iterator[str]:
    """A module can add methods to a type from below, and calling those takes no import."""

    def rank(source: Source) -> int:
        return order.index(source.module[0])

    for upper in sources:
        below = [source for source in sources if rank(source) > rank(upper)]
        types = {name for source in below for name in source.types()} - upper.types()
        functions = {name for source in below for name in source.functions()}
        added = {name for kind, name in upper.methods() if kind in types} - functions
        for source in below:
            for name in added & source.calls():
                yield f"{source.name}: `{name}` is defined in {upper.name}, which stands above it"
