"""The two ways to have a model act: its provider's tool calls, or one schema-constrained action per reply."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pydantic_ai import ModelRequest, ModelResponse, ToolReturnPart
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from agents.runner.case_tools import Tool
from core import jsontext
from core.text import clip, storable

HOW_TO_REPLY = """\
# Replies
Each reply is one JSON object: {"reasoning": "...", "action": {"tool": "...", "arguments": {...}}}.
In "reasoning", say what the case's data shows, then quote the step of the procedure that applies. The action does \
just what that step says. Leave out arguments marked "?" unless the step asks for them."""


class Wish(NamedTuple):
    """A call that the model asked for. Arguments that are not valid JSON stay text."""

    id: str
    tool: str
    arguments: object


def _read(text: str) -> Any:
    try:
        return jsontext.read_untrusted(storable(text).encode() or b"{}", substitute=True)
    except ValueError:
        return storable(clip(text, 1_000))


class ToolCalls:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self.tools = tools

    def instructions(self, briefed: str) -> str:
        return briefed

    def parameters(self) -> ModelRequestParameters:
        definitions = [
            ToolDefinition(name=name, description=tool.description, parameters_json_schema=tool.schema, strict=False)
            for name, tool in self.tools.items()
        ]
        # A call is never forced: llama.cpp then keeps a model that writes text from ever stopping.
        return ModelRequestParameters(function_tools=definitions)

    def words(self, reply: ModelResponse) -> str:
        return reply.text or ""

    def wishes(self, reply: ModelResponse) -> list[Wish]:
        return [
            Wish(
                call.tool_call_id,
                call.tool_name,
                _read(call.args if isinstance(call.args, str) else json.dumps(call.args or {})),
            )
            for call in reply.tool_calls
        ]

    def results(self, answered: Sequence[tuple[Wish, str]]) -> ModelRequest:
        return ModelRequest([ToolReturnPart(wish.tool, result, wish.id) for wish, result in answered])


def _moved(schema: Any, prefix: str) -> Any:
    """The schema with its definitions renamed, so that those of several tools can share one root."""
    if isinstance(schema, list):
        return [_moved(each, prefix) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: value.replace("#/$defs/", f"#/$defs/{prefix}_")
        if key == "$ref" and isinstance(value, str)
        else _moved(value, prefix)
        for key, value in schema.items()
    }


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _required_first(schema: dict[str, Any]) -> dict[str, Any]:
    """A server's grammar keeps the schema's order."""
    required = schema.get("required", ())
    return dict(sorted(schema.get("properties", {}).items(), key=lambda each: each[0] not in required))


def _signature(schema: dict[str, Any]) -> str:
    parts = []
    for name, field in _required_first(schema).items():
        choices = " | ".join(map(str, field.get("enum", ()))) if isinstance(field, dict) else ""
        parts.append(name + ("" if name in schema.get("required", ()) else "?") + (f": {choices}" if choices else ""))
    return ", ".join(parts)


class Structured(ToolCalls):
    """For small models: the server's grammar keeps each reply valid, and reasoning comes before the choice."""

    def instructions(self, briefed: str) -> str:
        tools = "\n".join(
            f"- {name}({_signature(tool.schema)}): {tool.description}" for name, tool in self.tools.items()
        )
        return f"# Tools\n{tools}\n\n{briefed}\n{HOW_TO_REPLY}"

    def parameters(self) -> ModelRequestParameters:
        actions = []
        definitions: dict[str, Any] = {}
        for name, tool in self.tools.items():
            arguments = _moved(tool.schema | {"properties": _required_first(tool.schema)}, name)
            definitions |= {f"{name}_{key}": value for key, value in arguments.pop("$defs", {}).items()}
            actions.append(_object(tool={"type": "string", "enum": [name]}, arguments=arguments))
        schema = _object(reasoning={"type": "string"}, action={"anyOf": actions}) | {"$defs": definitions}
        return ModelRequestParameters(
            output_mode="native", output_object=OutputObjectDefinition(schema, name="step", strict=False)
        )

    def _step(self, reply: ModelResponse) -> dict[str, Any]:
        step = _read(reply.text or "")
        return step if isinstance(step, dict) else {}

    def words(self, reply: ModelResponse) -> str:
        return str(self._step(reply).get("reasoning", reply.text or ""))

    def wishes(self, reply: ModelResponse) -> list[Wish]:
        action = self._step(reply).get("action")
        if not isinstance(action, dict) or not isinstance(action.get("tool"), str):
            return []
        return [Wish("", action["tool"], action.get("arguments", {}))]

    def results(self, answered: Sequence[tuple[Wish, str]]) -> ModelRequest:
        [(wish, result)] = answered
        return ModelRequest.user_text_prompt(f"Data returned by {wish.tool}: {result}")


DIALECTS = {"tool_calls": ToolCalls, "structured": Structured}
