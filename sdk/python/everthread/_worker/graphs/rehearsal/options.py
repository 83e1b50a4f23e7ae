"""Reads a model's tools and output schema from the options of a call, which are in its provider's form."""

from collections.abc import Mapping
from typing import Any

from langchain_core.utils.function_calling import convert_to_json_schema, convert_to_openai_function


def tools_of(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    functions = [function for tool in options.get("tools") or () for function in _functions(tool)]
    return [
        {"name": one["name"], "description": one.get("description") or "", "parameters": one.get("parameters") or {}}
        for one in functions
    ]


def output_of(options: Mapping[str, Any]) -> object:
    match options:
        case {"response_format": type() as model}:
            return convert_to_json_schema(model)
        case (
            {"response_format": {"json_schema": {"schema": dict() as schema}}}  # OpenAI
            | {"output_config": {"format": {"schema": dict() as schema}}}  # Anthropic
            | {"response_json_schema": dict() as schema}  # Google
            | {"format": dict() as schema}  # Ollama
        ):
            return schema
    return None


def _functions(tool: Any) -> list[dict[str, Any]]:
    match tool:
        case {"function": function}:
            return [function]
        case {"function_declarations": functions}:
            return list(functions)
        case dict() if not tool.keys() & {"name", "title", "toolSpec"}:
            # The provider runs this one itself, as with a web search.
            return [{"name": tool.get("type") or next(iter(tool))}]
    return [convert_to_openai_function(tool)]
