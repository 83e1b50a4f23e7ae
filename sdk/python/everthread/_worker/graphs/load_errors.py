"""Says why a graph's or a chain's file could not be imported."""

import os
import sys
import traceback
from pathlib import Path
from typing import Any

from .. import imports
from ..errors import MistakeError, unloadable
from . import project


def explained(error: BaseException, file: str) -> MistakeError:
    body: dict[str, Any] = unloadable(error, file)
    message, hint = body["message"], body["help"]
    if (place := _last_place_in_app(error)) and place[0] != file:
        message += f" (at {os.path.relpath(place[0], imports.ROOT)}:{place[1]})"
    missing = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if missing.startswith(("langgraph", "langchain")) and not _is_imported(missing):
        hint = _how_to_install(missing.replace("_", "-"))
    return MistakeError(message, hint, body["line"])


def _last_place_in_app(error: BaseException) -> tuple[str, int | None] | None:
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    return next((place for place in reversed(places) if _is_in_app(Path(place[0]))), None)


def _is_in_app(file: Path) -> bool:
    """The app's folder may also hold its environment, and the server's copy of this shim."""
    is_foreign = "site-packages" in file.parts or file.is_relative_to(Path(imports.__file__).parent)
    return not is_foreign and any(folder in file.parents for folder in [Path(imports.ROOT), *project.DEPENDENCIES])


def _is_imported(package: str) -> bool:
    """If so, only a module inside it is missing. Several distributions share `langgraph`, which has no code itself."""
    return ("langgraph.graph" if package == "langgraph" else package) in sys.modules


def _how_to_install(package: str) -> str:
    if sys.prefix != sys.base_prefix:
        return f"install it into the environment that runs the app: `{sys.executable} -m pip install {package}`"
    command = f"python3 -m venv .venv && .venv/bin/pip install {package}"
    return f"the app has no .venv, so it runs on {sys.executable}; in {imports.ROOT}, run `{command}`"
