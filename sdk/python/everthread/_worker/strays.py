"""Finds the names in a tool's file that may have been meant as settings. The server judges their spelling."""

from difflib import get_close_matches
from types import ModuleType

from . import retries

_SETTINGS = {"idempotent": bool, "description": str, "label": str, "icon": str}
# What other frameworks call a tool's schema, in lower case and without underscores.
_SCHEMA_NAMES = ("parameters", "params", "inputschema", "argsschema")


def of(module: ModuleType, *, needs_schema: bool) -> list[object]:
    """Each name, with the settings that are unset and take a value like its own.

    A `retry_on_error` that is no count is listed as fitting itself: the file may use that name for something else.

    Unless the tool `needs_schema`, a schema may well be for something else, and counts only under a telling name.
    """
    names, found = dict(vars(module)), list[object]()
    for name, value in names.items():
        if name == "retry_on_error" and _is_unusable_count(value):
            found.append({"name": name, "fits": [name]})
        if name.startswith("_") or name in _SETTINGS or name in ("parameters", "retry_on_error"):
            continue
        # `isinstance` would wake a lazy object, such as Django's settings.
        fits = [setting for setting, kind in _SETTINGS.items() if type(value) is kind]
        if retries.is_count(value):
            fits.append("retry_on_error")
        if _is_schema(value) and (needs_schema or _is_schema_name(name)):
            fits.append("parameters")
        if unset := [setting for setting in fits if setting not in names]:
            found.append({"name": name, "fits": unset})
    return found


def _is_unusable_count(value: object) -> bool:
    """A function or an import of that name is not meant as a setting."""
    return not (value is None or callable(value) or type(value) is ModuleType or retries.is_count(value))


def _is_schema(value: object) -> bool:
    return type(value) is dict and isinstance(value.get("properties"), dict) and value.get("type", "object") == "object"


def _is_schema_name(name: str) -> bool:
    return bool(get_close_matches(name.lower().replace("_", ""), _SCHEMA_NAMES, cutoff=0.85))
