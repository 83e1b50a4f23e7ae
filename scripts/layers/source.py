"""Reads as much of a Rust file as it takes to see which modules it uses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""", re.DOTALL)
_PATH_START = re.compile(r"(?<![\w:$])(?:crate|super)::")
_UNIT_TESTS = re.compile(r"^mod tests \{", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    name: str
    code: str

    @classmethod
    def read(cls, name: str, text: str) -> "Source":
        """Comments and literals are left out. So are the unit tests at the file's end, which may use any module."""
        return cls(name, _UNIT_TESTS.split(_COMMENT_OR_LITERAL.sub(" ", text))[0])

    @property
    def module(self) -> list[str]:
        return self.name.removesuffix(".rs").removesuffix("/mod").split("/")

    def paths(self) -> Iterator[list[str]]:
        """Each path that begins with `crate` or `super`, from the crate's root."""
        for start in _PATH_START.finditer(self.code):
            for path in _expand(self.code, start.start())[0]:
                base = [] if path[0] == "crate" else self.module[: max(len(self.module) - path.count("super"), 0)]
                yield base + [segment for segment in path if segment not in ("crate", "super")]

    def types(self) -> set[str]:
        return set(re.findall(r"\b(?:struct|enum) (\w+)", self.code))

    def functions(self) -> set[str]:
        return set(re.findall(r"\bfn (\w+)", self.code))

    def calls(self) -> set[str]:
        return set(re.findall(r"(?:\.|::)(\w+)\(", self.code))

    def methods(self) -> Iterator[tuple[str, str]]:
        """The type and the name of each method that other modules can call."""
        for kind, body in re.findall(r"^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{(.*?)^\}", self.code, re.M | re.S):
            yield from ((kind, name) for name in re.findall(r"\bpub(?:\(crate\))? (?:async )?fn (\w+)", body))


def _expand(code: str, at: int) -> tuple[list[list[str]], int]:
    """The paths in the tree at `at`, such as `a::{b, c::d}`, and where the tree ends."""
    stem = re.compile(r"\s*((?:\w+::)*)(\{|\w+(?: as \w+)?|\*|)").match(code, at)
    assert stem, "the pattern also matches nothing"
    prefix, at = stem[1].split("::")[:-1], stem.end()
    if stem[2] != "{":
        return ([prefix + stem[2].split()[:1]] if stem[0].strip() else []), at
    paths: list[list[str]] = []
    while code[at - 1] != "}" or not paths:
        inner, at = _expand(code, at)
        paths += [prefix + path for path in inner]
        at += len(code[at:]) - len(code[at:].lstrip()) + 1
    return paths, at
