"""Imports users' files so that they find their neighbours and get in nobody's way.

Putting a folder of tools on `sys.path` would let `email.py` shadow the standard library, and one agent's `_helper.py`
stand in for another's. So each folder becomes a package of its own, and `import _helper` in it is read as relative.
"""

import builtins
import importlib.util
import os
import sys
import zlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType

from .errors import MistakeError

ROOT = os.getcwd()

_folders: dict[str, str] = {}
"""The folder of each package that we made up."""
_checksums: dict[str, int] = {}
"""Of each file that `load` imported, as it was then."""
_builtin_import = builtins.__import__


def install() -> None:
    sys.path.append(ROOT)
    builtins.__import__ = _import


def load(file: str) -> ModuleType:
    """Imports `file`, once."""
    folder, base = os.path.split(file)
    # A dot, as in `[id].post.py`, would name a package. A slash is in no other file's name.
    name = f"{_package_for(folder)}.{base.removesuffix('.py').replace('.', '/')}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, file)
    if not (spec and spec.loader and os.path.isfile(file)):
        raise MistakeError(f"there is no file {os.path.relpath(file, ROOT)}", "check its name")
    with open(file, "rb") as source:
        _checksums[file] = zlib.crc32(source.read())
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def place() -> str | None:
    """The line of a loaded file that is running, as `CHECKSUM:LINE`."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_code.co_filename not in _checksums:
        frame = frame.f_back
    return f"{_checksums[frame.f_code.co_filename]:x}:{frame.f_lineno}" if frame else None


@cache
def _package_for(folder: str) -> str:
    # The name is the same in every process, because a graph's checkpoints name the modules of their classes.
    name = f"_everthread_folder_{zlib.crc32(os.fsencode(os.path.relpath(folder, ROOT))):08x}"
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [folder]
    sys.modules[name] = importlib.util.module_from_spec(spec)
    _folders[name] = folder
    return name


def _import(
    name: str,
    globals: Mapping[str, object] | None = None,
    locals: Mapping[str, object] | None = None,
    fromlist: Sequence[str] | None = (),
    level: int = 0,
) -> ModuleType:
    if level == 0 and globals:
        importer = str(globals.get("__name__"))
        package = importer.partition(".")[0]
        if package in _folders and _means_neighbour(importer, name.partition(".")[0]):
            return _builtin_import(name, {"__package__": package}, None, fromlist, 1)
    return _builtin_import(name, globals, locals, fromlist, level)


@cache
def _means_neighbour(importer: str, name: str) -> bool:
    package = importer.partition(".")[0]
    if importer == f"{package}.{name}" or not PathFinder.find_spec(name, [_folders[package]]):
        return False
    # A tool is often named after the library that it wraps, and then the library is meant. A helper never is.
    libraries = [folder for folder in sys.path if folder != ROOT]
    return name.startswith("_") or not (name in sys.stdlib_module_names or PathFinder.find_spec(name, libraries))
