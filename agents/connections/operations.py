"""An HTTP service's named operations, and the tool that each one is."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import AfterValidator, Field, model_validator

from agents.connections.fields import Line, check_header_name
from agents.connections.outcomes import ToolInfo
from agents.connections.results import nests_within
from core import jsontext, limits
from core.jsontext import JsonObject
from core.validation import UNSTORABLE, Input, Note

Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]
Place = Literal["path", "query", "header", "body"]
Type = Literal["string", "number", "integer", "boolean", "array", "object", "any"]

READING = ("GET", "HEAD")
PLACEHOLDER = re.compile(r"\{([^{}/]+)\}")
NAME_CHARS = 64


def climbs(path: str) -> bool:
    """Whether a server might find "." or ".." in it. Some decode twice, take "\\" for "/", or drop ";..."."""
    segments = re.split(r"[/\\]", unquote(unquote(path)))
    return any(segment.partition(";")[0].strip() in (".", "..") for segment in segments)


def _check_path(path: str) -> str:
    if not re.fullmatch(r"/[\w.~!$&'()*+,;=:@%/-]*", PLACEHOLDER.sub("x", path)) or not path.isprintable():
        raise ValueError('Write a path such as /accounts/{account}. What follows a "?" belongs in query parameters.')
    if climbs(path) or "//" in path:
        raise ValueError('A path cannot hold "//", or "." or ".." as a step.')
    return path


def _check_name(name: str) -> str:
    if not re.fullmatch(f"[A-Za-z0-9_-]{{1,{NAME_CHARS}}}", name):
        raise ValueError(f'Use up to {NAME_CHARS} letters, digits, "_" and "-", as in issue_credit.')
    return name


def _check_schema(schema: JsonObject) -> JsonObject:
    if not nests_within(schema, limits.NESTING):
        raise ValueError(f"Nest a schema at most {limits.NESTING} levels deep.")
    if jsontext.replace_unstorable(text := jsontext.encode(schema)) != text:
        raise ValueError(UNSTORABLE)
    return schema


def refuse_repeats(names: Iterable[str], things: str) -> None:
    for name, times in Counter(names).items():
        if times > 1:
            raise ValueError(f'Two {things} are named "{name}". Rename one.')


class Parameter(Input):
    name: Line
    place: Place = Field(alias="in")
    type: Type = "string"
    required: bool = False
    description: Note = ""
    # The service's name for it, where that differs: a path and a body may both have an "id".
    sent_as: Line | None = None
    # More JSON Schema keywords: choices, bounds, the fields of an object.
    keywords: Annotated[dict[str, Any], AfterValidator(_check_schema)] | None = Field(None, alias="schema")

    @property
    def wire_name(self) -> str:
        return self.sent_as or self.name

    @model_validator(mode="after")
    def _fits_its_place(self) -> Self:
        self.required |= self.place == "path"
        if self.place == "header":
            check_header_name(self.wire_name)
        if self.place in ("path", "header") and self.type in ("array", "object"):
            raise ValueError(f"A {self.place} holds text, a number or a boolean, not an {self.type}.")
        return self


class Operation(Input):
    name: Annotated[str, AfterValidator(_check_name)]
    description: Note = ""
    method: Method
    path: Annotated[str, Field(max_length=2_000), AfterValidator(_check_path)]
    parameters: Annotated[list[Parameter], Field(max_length=limits.PARAMETERS)] = []

    def names_in(self, place: Place) -> list[str]:
        return [each.wire_name for each in self.parameters if each.place == place]

    @model_validator(mode="after")
    def _parameters_agree(self) -> Self:
        refuse_repeats((each.name for each in self.parameters), "parameters")
        for place in ("path", "query", "body"):
            refuse_repeats(self.names_in(place), f"{place} parameters")
        refuse_repeats(map(str.lower, self.names_in("header")), "headers")
        marked, declared = set(PLACEHOLDER.findall(self.path)), set(self.names_in("path"))
        if missing := marked - declared:
            raise ValueError(f'Add a path parameter named "{min(missing)}", or take it out of the path.')
        if unused := declared - marked:
            raise ValueError(f"Put {{{min(unused)}}} in the path, or send that parameter elsewhere.")
        if self.method in READING and self.names_in("body"):
            raise ValueError(f"{self.method} has no body. Send its parameters in the path or query.")
        return self


def _schema_of(parameter: JsonObject) -> JsonObject:
    schema = {} if parameter["type"] == "any" else {"type": parameter["type"]}
    if parameter["type"] == "array":
        # Some model providers refuse an array that does not say what it holds.
        schema["items"] = {}
    if parameter["description"]:
        schema["description"] = parameter["description"]
    return schema | dict(parameter.get("schema", {}))


def tool_for(operation: JsonObject) -> ToolInfo:
    """`operation` is as a connection's settings hold it."""
    parameters = operation["parameters"]
    schema = {
        "type": "object",
        "properties": {each["name"]: _schema_of(each) for each in parameters},
        "required": [each["name"] for each in parameters if each["required"]],
        "additionalProperties": False,
    }
    description = operation["description"] or f"{operation['method']} {operation['path']}"
    return ToolInfo(operation["name"], description, schema, operation["method"] in READING)
