from typing import Any

from agents.connections.openapi import operations_in
from casework.designer.yaml_reading import Document, Unreadable
from core import jsontext, limits
from core.errors import Invalid, TooLarge
from core.jsontext import JsonObject
from workspaces.actor import Actor
from workspaces.roles import Permission


def _read(source: bytes) -> Any:
    try:
        # JSON has a reader of its own, which takes far larger documents.
        return jsontext.read_untrusted(source, substitute=True)
    except ValueError:
        try:
            return Document(source).value
        except Unreadable as error:
            raise Invalid.field("body", f"On line {error.line}: {error}") from None


def read_openapi(*, actor: Actor, source: bytes) -> JsonObject:
    """Stores nothing, and fetches nothing."""
    actor.require(Permission.CONNECT)
    if len(source) > limits.OPENAPI_BYTES:
        raise TooLarge(f"An OpenAPI document holds at most {limits.OPENAPI_BYTES // limits.MEGABYTE} MB.")
    return operations_in(_read(source))
