"""In a case, the server decides what each of LangChain's chat models and tools does.

Importing this changes LangChain's base classes, so only a run that rehearses imports it. Other calls pass through.
"""

from ..line import Line
from . import models, scope, tools

scope.follow_into_threads()
models.intercept()
tools.intercept()


def begin(line: Line) -> None:
    """Lasts for the rest of this asyncio task."""
    scope.current.set(line)
