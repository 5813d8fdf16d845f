"""An example of each reply, made from its schema so that it cannot go stale."""

from typing import Any

from casework.api.openapi.schemas import REF
from core.jsontext import JsonObject

BY_FORMAT = {"uuid": "01942f6e-8c1a-7b3e-9d52-6f0a4c7e21b8", "date-time": "2030-01-31T09:00:00Z", "date": "2030-12-25"}
BY_TYPE = {"string": "text", "integer": 1, "number": 0.25, "boolean": False}
# Of text, and of objects with no fixed fields.
BY_NAME: dict[str, Any] = {
    **dict.fromkeys(("slug", "queue"), "tickets"),
    **dict.fromkeys(("agent", "consumer"), "helpdesk"),
    **dict.fromkeys(("email", "member", "person", "deputy", "by", "actor", "author"), "clerk@example.com"),
    **dict.fromkeys(("key", "correlation_id"), "1042"),
    "data": {"amount": 120},
    "arguments": {"amount": 120},
    "title": "Invoice 1042",
    "name": "Tickets",
    "labels": "eu",
    "teams": "finance",
    "connection": "bank",
    "tool": "issue_credit",
    "type": "case.created",
    "url": "https://example.com/",
    "file_name": "invoices.csv",
    "content_type": "application/pdf",
    "time_zone": "Europe/Berlin",
    "work_starts": "09:00",
    "work_ends": "17:00",
    "month": "2030-01",
    "period": "24h",
    "cursor": "7301-01942f6e8c1a7b3e9d526f0a4c7e21b8-1",
}
SHOWN_THOUGH_NULLABLE = ("case", "queue", "agent", "key", "email", "consumer", "cost", "revision", "secret")


def sample(schema: JsonObject, components: JsonObject, name: str = "") -> Any:
    if "$ref" in schema:
        return sample(components[schema["$ref"].removeprefix(REF)], components, name)
    for listing in ("examples", "enum"):
        if listing in schema:
            return schema[listing][0]
    if "const" in schema:
        return schema["const"]
    if choices := schema.get("anyOf"):
        is_null = {"type": "null"} in choices and name not in SHOWN_THOUGH_NULLABLE
        return None if is_null else sample(choices[0], components, name)
    match schema.get("type"):
        case "array":
            return [sample(schema["items"], components, name)]
        case "object" if "properties" in schema:
            return {each: sample(schema["properties"][each], components, each) for each in schema.get("required", ())}
        case "object":
            return known if isinstance(known := BY_NAME.get(name), dict) else {}
        case "string" if "format" in schema:
            return BY_FORMAT[schema["format"]]
        case "string" if isinstance(known := BY_NAME.get(name), str):
            return known
    return BY_TYPE.get(schema.get("type", ""))
