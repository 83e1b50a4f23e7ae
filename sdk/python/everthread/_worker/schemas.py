"""Reads the `schema` of `ctx.ask` and `ctx.agent`: a JSON Schema, or a type such as a pydantic model."""

from collections.abc import Callable, Mapping
from typing import Any

from .._link import ContextError
from .errors import MistakeError, summary
from .fields import Field
from .hints import Hints
from .shapes import REFUSALS, Schema


def read(method: str, schema: object) -> tuple[object, Callable[[Any], object] | None]:
    """The JSON Schema to send and, for a type, what turns the answer into a value of that type."""
    if schema is None or isinstance(schema, Mapping):
        return schema, None
    hints = Hints()
    try:
        shape = hints.field(Field("schema", schema, required=True))
    except MistakeError as mistake:
        raise ContextError(f"{method}: `schema` must be a JSON Schema or a type that has one: {mistake}") from None

    def parse(answer: object) -> object:
        try:
            return shape.convert(answer)
        except Exception as error:
            reason = str(error) if isinstance(error, REFUSALS) else summary(error)
            raise ContextError(f"{method}: `schema` could not parse the answer: {reason}") from error

    return _whole(shape.schema, hints.definitions), parse


def _whole(schema: Schema, definitions: Schema) -> Schema:
    """A type that contains itself comes as a mere reference, and providers look for its fields at the top."""
    keywords = dict(schema)
    root: Schema = definitions[keywords.pop("$ref").removeprefix("#/$defs/")] if "$ref" in keywords else {}
    return root | keywords | ({"$defs": definitions} if definitions else {})
