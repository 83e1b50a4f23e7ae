"""Puts exceptions into words: short ones for the model and the author, the traceback for the log."""

import os
import sys
import threading
import traceback

_OURS = os.path.dirname(__file__)


class MistakeError(Exception):
    """Users' code breaks one of our rules. The message says all there is to say."""

    def __init__(self, message: str, hint: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.hint = hint
        self.line = line


def thrown(error: BaseException, *, for_client: bool = False) -> dict[str, str]:
    """The body of a `threw` frame. A client has no use for the exception's class, unless the text is only a key."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_OURS):
        frames = frames.tb_next
    is_bare = for_client and isinstance(error, Exception) and not isinstance(error, KeyError)
    message = (is_bare and _text(error)) or summary(error)
    return {"message": message, "trace": "".join(traceback.format_exception(type(error), error, frames))}


def unloadable(error: BaseException, file: str) -> dict[str, object]:
    """The body of an `unloadable` frame."""
    if isinstance(error, MistakeError):
        return {"message": str(error), "line": error.line, "help": error.hint}

    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
    message, hint = summary(error), "this ran while the file was imported; fix it, or move it into the function"
    if isinstance(error, SyntaxError):
        message, hint = f"{type(error).__name__}: {error.msg}", "fix the syntax"
        if error.filename == file:
            line = error.lineno or None
        elif error.filename:
            hint += f" at {os.path.relpath(error.filename)}:{error.lineno}"
    elif isinstance(error, ModuleNotFoundError):
        hint = "check the name, or install its package in the app's .venv: "
        hint += "`python3 -m venv .venv && .venv/bin/pip install PACKAGE`"
    elif isinstance(error, ImportError):
        hint = "check the name, and the version of the package that should have it"
    return {"message": message, "line": line, "help": hint}


def line_running(thread: threading.Thread, file: str) -> int | None:
    """The line of `file` at which `thread` stands."""
    frame = sys._current_frames().get(thread.ident or 0)
    while frame and frame.f_code.co_filename != file:
        frame = frame.f_back
    return frame.f_lineno if frame else None


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except BaseException:
        return ""


def summary(error: BaseException) -> str:
    text = _text(error)
    if isinstance(error, MistakeError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
