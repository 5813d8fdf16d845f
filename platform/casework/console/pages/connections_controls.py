"""The forms for each kind of connection and for an operation, made of the editor's controls."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from agents.connections.operations import Method
from casework.console.editor.controls import Choice, Control, Flag, Group, Option, Rows, Text
from core import jsontext
from core.jsontext import JsonObject


def _options(**labels: str) -> tuple[Option, ...]:
    return tuple(Option(value, label) for value, label in labels.items())


def _numbers(fields: JsonObject, *names: str) -> JsonObject:
    """With the digits that were typed. What is no number stays text, for the action to refuse."""
    for name in names:
        if isinstance(fields.get(name), str):
            with suppress(ValueError):
                fields[name] = jsontext.read_untrusted(fields[name].encode())
    return fields


@dataclass(frozen=True)
class Kind:
    name: str
    about: str
    secret: str
    where: Mapping[str, Control]
    signing_in: Mapping[str, Control]
    limits: Mapping[str, Control]

    @property
    def form(self) -> Group:
        return Group(fields=lambda: {**self.where, **self.signing_in, **self.limits}, show=_show, read=_read)


def _show(settings: JsonObject) -> JsonObject:
    return settings | {"allowed_domains": ", ".join(settings.get("allowed_domains", ())) or None}


def _read(fields: JsonObject) -> JsonObject:
    if "allowed_domains" in fields:
        # Kept as a list of one when it holds no domain, so that a stray comma is refused and does not allow all.
        fields["allowed_domains"] = fields["allowed_domains"].replace(",", " ").split() or [""]
    return _numbers(fields, "calls_per_second")


def _limits(timeout: str) -> dict[str, Control]:
    return {
        "calls_per_second": Text("Calls a second", "Across all agents.", placeholder="No limit", look="short"),
        "timeout": Text("Time-out", "For one call.", placeholder=timeout, look="short"),
    }


_WEB_SIGN_IN: dict[str, Control] = {
    "auth": Choice(
        "Send the secret",
        options=_options(bearer="As a bearer token", header="In a named header", basic="By basic authentication"),
    ),
    "header": Text("Header", only=("auth", "header"), placeholder="X-API-Key"),
    "username": Text("User name", "Left blank, the secret is sent as the user name.", only=("auth", "basic")),
}
_PROVIDERS = _options(**{"openai": "OpenAI", "anthropic": "Anthropic", "openai-compatible": "OpenAI-compatible"})
_ACTIONS = (
    Option("tool_calls", "By tool calls", help="The usual way."),
    Option("structured", "By one structured action a step", help="For small models that are poor at tool calls."),
)
_PRICES = Group(
    fields=lambda: {
        "input": Text("Input price", "Dollars per million tokens.", placeholder="List price", look="short"),
        "output": Text("Output price", "Dollars per million tokens.", placeholder="List price", look="short"),
    },
    read=lambda fields: _numbers(fields, "input", "output"),
)
_TLS = _options(starttls="STARTTLS, usually on port 587", tls="TLS, usually on port 465", none="None: unencrypted")
_IMAP_TLS = _options(tls="TLS, usually on port 993", starttls="STARTTLS, usually on port 143", none="None: unencrypted")

KINDS = {
    "mcp": Kind(
        "MCP server",
        "Offers its own tools, over streamable HTTP.",
        "Secret",
        {"url": Text("Address", placeholder="https://tools.example.com/mcp")},
        _WEB_SIGN_IN,
        _limits("30s"),
    ),
    "http": Kind(
        "HTTP service",
        "Operations that you write, or pick from an OpenAPI document.",
        "Secret",
        {
            "url": Text(
                "Base address", "Each operation’s path is added to it.", placeholder="https://api.example.com/v1"
            )
        },
        _WEB_SIGN_IN,
        _limits("30s"),
    ),
    "smtp": Kind(
        "Email",
        "Sends mail through an SMTP server.",
        "Password",
        {
            "host": Text("SMTP host", placeholder="smtp.example.com"),
            "tls": Choice("Encryption", options=_TLS),
            "port": Text("Port", placeholder="The usual one", whole_number=True, look="short"),
            "from": Text("From address", placeholder="billing@example.com"),
        },
        {"username": Text("User name")},
        {"allowed_domains": Text("Send only to these domains", "Separated by commas.", placeholder="Any domain")}
        | _limits("30s"),
    ),
    "imap": Kind(
        "Mailbox",
        "Receives mail over IMAP, for an email trigger.",
        "Password",
        {
            "host": Text("IMAP host", placeholder="imap.example.com"),
            "tls": Choice("Encryption", options=_IMAP_TLS),
            "port": Text("Port", placeholder="The usual one", whole_number=True, look="short"),
        },
        {"username": Text("User name")},
        {"timeout": Text("Time-out", "For fetching one message.", placeholder="30s", look="short")},
    ),
    "model": Kind(
        "Model",
        "A language model, for agents that follow a procedure.",
        "API key",
        {
            "provider": Choice("Provider", options=_PROVIDERS),
            "model": Text("Model", "Its name, as the provider spells it."),
            "url": Text("Address", "Optional for OpenAI and Anthropic.", placeholder="https://models.example.com/v1"),
            "actions": Choice("It acts", options=_ACTIONS),
        },
        {},
        _limits("10m") | {"prices": _PRICES},
    ),
}


def _show_parameter(stored: JsonObject | None) -> JsonObject | None:
    choices = (stored or {}).get("schema", {}).get("enum")
    if stored and stored["type"] == "string" and isinstance(choices, list):
        return stored | {"choices": "\n".join(each for each in choices if isinstance(each, str))}
    return stored


_TYPES = _options(
    string="Text",
    number="Number",
    integer="Whole number",
    boolean="True or false",
    array="List",
    object="Named fields",
    any="Anything",
)
_PARAMETER = Group(
    fields=lambda: {
        "name": Text("Name", look="short"),
        "in": Choice(
            "Sent in", options=_options(query="Query", path="Path", body="Body", header="Header"), look="short"
        ),
        "type": Choice("Type", options=_TYPES, look="short"),
        "description": Text("Description"),
        "choices": Text("Choices", "One on each line. Left blank, any text.", only=("type", "string"), lines=2),
        "sent_as": Text("The service calls it", placeholder="The same", look="short"),
        "required": Flag("Required"),
    },
    show=_show_parameter,
    keep_blank=True,
)
OPERATION_FIELDS: dict[str, Control] = {
    "name": Text("Name", "Agents know the tool by this. Renaming it breaks their grants.", placeholder="issue_credit"),
    "description": Text("Description", "Tells a model when to use it.", lines=2),
    "method": Choice("Method", options=tuple(Option(each, each) for each in get_args(Method)), look="short"),
    "path": Text(
        "Path", "Each {name} needs a parameter sent in the path.", placeholder="/accounts/{account}", look="code"
    ),
}
OPERATION = Group(
    fields=lambda: OPERATION_FIELDS | {"parameters": Rows(noun="parameter", row=_PARAMETER, look="cards")},
    keep_blank=True,
)
