"""What a call takes in its path, query and headers."""

import re
from collections.abc import Iterator

from casework.api.openapi.samples import BY_FORMAT
from casework.api.openapi.schemas import without_null
from core import limits
from core.jsontext import JsonObject
from core.validation import SLUG_PATTERN

IN_ROUTE = re.compile(r"<(\w+):(\w+)>")
SLUGS = {
    "queues": "tickets",
    "agents": "helpdesk",
    "connections": "bank",
    "documents": "refunds",
    "teams": "finance",
    "triggers": "web-form",
    "webhooks": "erp",
}
IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "description": "For a day, the same request with this key gets the first reply and does nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": limits.KEY_CHARS},
}
DESCRIPTIONS = {"limit": "The most results on a page.", "cursor": "Where to go on from, as the last page gave it."}
BY_DATA = "Parameters named data.FIELD, min.FIELD or max.FIELD test a field of the data, as in min.amount=200."


def in_path(route: str) -> Iterator[JsonObject]:
    for converter, name in IN_ROUTE.findall(route):
        if converter == "uuid":
            schema, example = {"type": "string", "format": "uuid"}, BY_FORMAT["uuid"]
        else:
            schema, example = {"type": "string", "pattern": f"^{SLUG_PATTERN}$"}, SLUGS[route.partition("/")[0]]
        yield {"name": name, "in": "path", "required": True, "schema": schema, "example": example}


def in_query(model: JsonObject) -> Iterator[JsonObject]:
    for name, field in model["properties"].items():
        # A filter's objects are spelled flat in a URL.
        if (schema := dict(without_null(field))).get("type") != "object":
            parameter = {"name": name, "in": "query", "required": name in model.get("required", ()), "schema": schema}
            description = schema.pop("description", DESCRIPTIONS.get(name))
            yield parameter | ({"description": description} if description else {})
    for pattern, values in model.get("patternProperties", {}).items():
        schema = {"type": "object", "propertyNames": {"pattern": pattern}, "additionalProperties": values}
        yield {
            "name": "fields",
            "in": "query",
            "description": BY_DATA,
            "style": "form",
            "explode": True,
            "schema": schema,
        }
