"""Splits a docstring into the description of a function and those of its arguments."""

import inspect
import re

_HEADINGS = ("Args:", "Arguments:", "Parameters:")
_ARGUMENT = re.compile(r"\*{0,2}(\w+)\s*(?:\(.*?\))?\s*:(.*)")


def parse(docstring: str | None) -> tuple[str, dict[str, str]]:
    lines = inspect.cleandoc(docstring or "").splitlines()
    start = next((at for at, line in enumerate(lines) if line.strip() in _HEADINGS), None)
    if start is None:
        return "\n".join(lines).strip(), {}

    arguments: dict[str, list[str]] = {}
    words: list[str] = []
    end, margin = start + 1, None
    for line in lines[start + 1 :]:
        if text := line.strip():
            indent = len(line) - len(line.lstrip())
            margin = indent if margin is None else margin
            if indent == margin and (match := _ARGUMENT.fullmatch(text)):
                words = arguments[match[1]] = match[2].split()
            elif indent < margin:
                break
            else:
                words += text.split()
        end += 1
    return "\n".join(lines[:start] + lines[end:]).strip(), {name: " ".join(words) for name, words in arguments.items()}
