"""Imports a file that langgraph.json names, as if the project's local dependencies had been installed."""

import importlib
import importlib.util
import os
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

from .. import imports

DEPENDENCIES = [Path(path).resolve() for path in os.environ.get("EVERTHREAD_IMPORT_PATHS", "").split(":") if path]


class _PackageFinder:
    """Finds a dependency whose folder is the package itself. Its parent on `sys.path` would bring in its siblings."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        parents = [str(folder.parent) for folder in DEPENDENCIES if folder.name == name and _is_package(folder)]
        return PathFinder.find_spec(name, parents)


def load(file: str) -> ModuleType:
    """Imports `file` under the name that the rest of its project knows it by, if it has one."""
    _install()
    name = next(_names(Path(file)), None) if os.path.isfile(file) else None
    return importlib.import_module(name) if name else imports.load(file)


@cache
def _install() -> None:
    # After the standard library, and before an installed copy of the project, which may be older.
    installed = (index for index, path in enumerate(sys.path) if path.endswith(("site-packages", "dist-packages")))
    place = next(installed, len(sys.path))
    sys.path[place:place] = [str(root) for folder in DEPENDENCIES for root in (folder / "src", folder) if root.is_dir()]
    sys.meta_path.append(_PackageFinder())


def _names(file: Path) -> Iterator[str]:
    """The names that import `file`. The best starts at a whole package, so that relative imports work."""
    module = file.parent if file.name == "__init__.py" else file.with_suffix("")
    for top in [*sorted(file.parents, key=_is_subpackage), module]:
        parts = module.relative_to(top.parent).parts
        if not any("." in part for part in parts) and _imports(top):
            yield ".".join(parts)


def _imports(path: Path) -> bool:
    """Whether importing the last name of `path` gives that very package or module."""
    spec = importlib.util.find_spec(path.name) if path.name not in ("", "__main__") else None
    return spec is not None and (str(path) in (spec.submodule_search_locations or ()) or spec.origin == f"{path}.py")


def _is_subpackage(folder: Path) -> bool:
    """The top folder of a project is no package to pip, even if it has an `__init__.py`."""
    return _is_package(folder.parent) and not (folder.parent / "pyproject.toml").exists()


def _is_package(folder: Path) -> bool:
    return (folder / "__init__.py").is_file()
