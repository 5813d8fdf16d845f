"""Calling an operation of an HTTP service."""

from collections import defaultdict
from typing import Any
from urllib.parse import quote, urlencode

from agents.connections import web
from agents.connections.attempts import Attempt
from agents.connections.checking import refuse_faults
from agents.connections.operations import PLACEHOLDER, climbs, tool_for
from agents.connections.outcomes import ToolRefused, Unusable
from agents.connections.results import json_or_text
from core import jsontext
from core.jsontext import JsonObject

LONGEST_URL = 16_000


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else jsontext.dumps(value)


def _path(template: str, values: JsonObject) -> str:
    texts = {name: _as_text(value) for name, value in values.items()}
    path = PLACEHOLDER.sub(lambda mark: quote(texts[mark[1]], safe=""), template)
    if climbs(path) or not all(text.strip(" /\\") for text in texts.values()):
        raise ToolRefused(f'Nothing was sent. A value in the path ({", ".join(texts)}) cannot be blank, "." or "..".')
    return path


def _query(values: JsonObject) -> str:
    pairs = [
        (name, _as_text(each))
        for name, value in values.items()
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]
    return f"?{urlencode(pairs, quote_via=quote)}" if pairs else ""


def _headers(values: JsonObject) -> dict[str, str]:
    headers = {name: _as_text(value) for name, value in values.items() if value is not None}
    for name, text in headers.items():
        if not (text.isascii() and text.isprintable() and text == text.strip()):
            raise ToolRefused(f"Nothing was sent. {name} must be one line of ASCII, with no space at either end.")
    return headers


async def call(attempt: Attempt, tool: str, arguments: JsonObject, idempotency_key: str) -> Any:
    operation = next((each for each in attempt.settings["operations"] if each["name"] == tool), None)
    if operation is None:
        raise Unusable(f'The connection has no operation "{tool}".')
    refuse_faults(tool_for(operation).schema, arguments)
    parameters = {each["name"]: each for each in operation["parameters"]}
    placed: dict[str, JsonObject] = defaultdict(dict)
    for name, value in arguments.items():
        placed[parameters[name]["in"]][parameters[name].get("sent_as", name)] = value

    url = attempt.settings["url"].rstrip("/") + _path(operation["path"], placed["path"]) + _query(placed["query"])
    if len(url) > LONGEST_URL:
        raise ToolRefused(f"Nothing was sent. The path and query may have {LONGEST_URL:,} characters.")
    headers = {"Accept": "application/json, */*;q=0.5", "Idempotency-Key": idempotency_key} | _headers(placed["header"])
    body = placed["body"] if any(each["in"] == "body" for each in parameters.values()) else None

    async with web.Web(attempt).request(operation["method"], url, headers, body, is_the_call=True) as response:
        if not response.is_success:
            raise web.failure(response, await web.read_complaint(response), to_the_call=True)
        try:
            text = await web.read_text(response)
        except web.Oversized as oversized:
            return attempt.scrub.beginning(oversized.beginning)
    return attempt.scrub.result(json_or_text(text) if text else {"status": response.status_code})
