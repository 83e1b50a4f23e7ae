"""A file loaded as a tool: its function, what it tells the model, and how arguments reach it."""

import inspect
import os
from types import ModuleType
from typing import Any

from . import decorators, docstring, fields, imports, retries, shapes, strays
from .call import Call
from .errors import MistakeError
from .functions import is_async, line_of, takes_context
from .hints import Hints
from .results import plain, with_files


class Tool:
    def __init__(self, file: str) -> None:
        module = imports.load(file)
        self._function = _function_of(module, file)
        declared, self._parameters = decorators.declared(self._function, _function_name(file), file)
        self.is_async = is_async(self._function) or is_async(declared)
        inner = inspect.unwrap(declared)
        self._line = line_of(declared, module)
        self._namespace = getattr(inner, "__globals__", vars(module))
        self._contexts = [p.name for p in self._parameters if takes_context(p)]
        self._positional = [p for p in self._parameters if p.kind is p.POSITIONAL_ONLY]
        self._pydantic_defaults: dict[str, Any] = {}

        description, notes = docstring.parse(declared.__doc__ or self._function.__doc__ or module.__doc__)
        schema = _setting(module, "parameters", dict, "a JSON Schema, as a dict")
        if schema is not None and schema.get("type", "object") != "object":
            raise MistakeError("`parameters` must describe an object", 'give it "type": "object"')
        # A given schema describes what a decorator takes, which need not be what that passes on.
        is_open = schema is not None and declared is not self._function
        self._arguments = self._read_hints(notes, lenient=schema is not None, is_open=is_open)
        retry_count = vars(module).get("retry_on_error")
        self._description = {
            "description": _setting(module, "description", str, "a string") or description,
            "parameters": self._arguments.schema
            if schema is None
            else plain({"type": "object", **schema}, "parameters"),
            "idempotent": _setting(module, "idempotent", bool, "True or False") or False,
            "retry_on_error": retry_count if retries.is_count(retry_count) else 0,
            "label": _setting(module, "label", str, "a string"),
            "icon": _setting(module, "icon", str, "a string"),
            "strays": strays.of(module, needs_schema=_names_no_arguments(self._arguments.schema)),
        }

    def describe(self) -> object:
        return self._description

    def invoke(self, call: Call) -> object:
        try:
            arguments = self._arguments.convert(call.request["input"])
        except shapes.REFUSALS as refusal:
            raise MistakeError(f"invalid arguments: {refusal}") from None
        arguments |= dict.fromkeys(self._contexts, call.context())
        for name, field in self._pydantic_defaults.items():
            if name not in arguments:
                arguments[name] = field.get_default(call_default_factory=True)
        positional = [arguments.pop(parameter.name, parameter.default) for parameter in self._positional]
        return self._function(*positional, **arguments)

    def result(self, value: object) -> object:
        return with_files(value)

    def _read_hints(self, notes: dict[str, str], *, lenient: bool, is_open: bool) -> shapes.Shape:
        """With `lenient`, the schema comes from elsewhere, and an argument with an unusable hint is passed as it is."""
        hints, members, required, others = Hints(), {}, [], None
        for parameter in self._parameters:
            name = parameter.name
            if name in self._contexts or parameter.kind is parameter.VAR_POSITIONAL:
                continue
            try:
                field = fields.of_parameter(parameter, self._namespace)
                shape = hints.field(field)
            except MistakeError as mistake:
                if not lenient:
                    raise MistakeError(f"argument `{name}`: {mistake}", mistake.hint, self._line) from None
                field, shape = fields.of_parameter(parameter.replace(annotation=parameter.empty), {}), shapes.ANY
            if parameter.kind is parameter.VAR_KEYWORD:
                others = shape
                continue
            members[name] = shape.with_keywords({"description": notes[name]}) if notes.get(name) else shape
            if field.pydantic:
                self._pydantic_defaults[name] = field.pydantic
            if field.required:
                required.append(name)
        record = (
            shapes.record(members, [], others or shapes.ANY) if is_open else shapes.record(members, required, others)
        )
        return record.with_keywords({"$defs": hints.definitions}) if hints.definitions else record


def _names_no_arguments(schema: shapes.Schema) -> bool:
    """Whether it takes any arguments, and tells the model of none."""
    return bool(schema["additionalProperties"]) and not schema["properties"]


def _function_name(file: str) -> str:
    return os.path.basename(file).removesuffix(".py").replace("-", "_")


def _function_of(module: ModuleType, file: str) -> Any:
    name = _function_name(file)
    function = getattr(module, name, None)
    if callable(function):
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            line = inspect.unwrap(function).__code__.co_firstlineno
            raise MistakeError(f"`{name}` is a generator", "return the whole result instead of yielding it", line)
        return function
    for other, value in vars(module).items():
        if inspect.isfunction(value) and value.__code__.co_filename == file and not other.startswith("_"):
            hint = f"a tool's function is named like its file: rename `{other}` to `{name}`, or the file to {other}.py"
            raise MistakeError(f"there is no function `{name}`", hint, value.__code__.co_firstlineno)
    hint = f"add `def {name}(...)`; if this file is a helper, start its name with an underscore"
    raise MistakeError(f"there is no function `{name}`", hint)


def _setting(module: ModuleType, name: str, kind: type, wanted: str) -> Any:
    value = getattr(module, name, None)
    # A function or an import of that name is not meant as a setting.
    if value is None or callable(value) or isinstance(value, ModuleType):
        return None
    if not isinstance(value, kind):
        raise MistakeError(f"`{name}` is of type {type(value).__name__}", f"set `{name}` to {wanted}")
    return value
