"""What a person says about each kind of connection."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from agents.connections import fields
from agents.connections.operations import Operation, refuse_repeats
from core import jsontext, limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.validation import Input, Name, parse

DEFAULT_URLS = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
MAIL_PORTS = {"smtp": {"starttls": 587, "tls": 465, "none": 25}, "imap": {"starttls": 143, "tls": 993, "none": 143}}


class _Connection(Input):
    # Left out, the stored secret stays.
    secret: fields.Secret | None = Field(None, repr=False)
    calls_per_second: fields.Rate | None = None
    timeout: fields.Timeout = timedelta(seconds=30)

    def settings(self) -> JsonObject:
        return self.model_dump(exclude={"kind", "secret"}, exclude_none=True, by_alias=True)

    def check(self, *, has_secret: bool) -> None:
        """Refuse fields that do not fit together, naming the one to mend."""


class Prices(Input):
    """Dollars per million tokens."""

    input: fields.Price
    output: fields.Price


class ModelConnection(_Connection):
    kind: Literal["model"]
    provider: Literal["openai", "anthropic", "openai-compatible"]
    model: Name
    url: fields.Url | None = None
    prices: Prices | None = None
    actions: Literal["tool_calls", "structured"] = "tool_calls"
    timeout: fields.Timeout = limits.CALL_TIMEOUT

    @model_validator(mode="after")
    def _default_url(self) -> Self:
        self.url = self.url or DEFAULT_URLS.get(self.provider)
        return self

    def check(self, *, has_secret: bool) -> None:
        if self.url is None:
            raise Invalid.field("url", "Give the service's address, such as https://models.example.com/v1.")
        if self.provider in DEFAULT_URLS and not has_secret:
            raise Invalid.field("secret", f"Give the API key for {self.provider}.")


class _WebConnection(_Connection):
    url: fields.Url
    auth: Literal["bearer", "header", "basic"] = "bearer"
    header: fields.HeaderName | None = None
    username: fields.Line | None = None

    def check(self, *, has_secret: bool) -> None:
        if self.auth == "header" and not self.header:
            raise Invalid.field("header", "Name the header that carries the secret, such as X-API-Key.")
        if self.auth != "header" and self.header:
            raise Invalid.field("header", 'This is used only when "auth" is "header".')
        if self.auth != "basic" and self.username:
            raise Invalid.field("username", 'This is used only when "auth" is "basic".')
        if ":" in (self.username or ""):
            raise Invalid.field("username", 'A user name cannot hold ":". The password belongs in "secret".')


class McpConnection(_WebConnection):
    kind: Literal["mcp"]


class HttpConnection(_WebConnection):
    kind: Literal["http"]
    operations: Annotated[list[Operation], Field(max_length=limits.TOOLS)] = []

    @field_validator("operations")
    @classmethod
    def _distinct_and_bounded(cls, operations: list[Operation]) -> list[Operation]:
        refuse_repeats((each.name for each in operations), "operations")
        if len(jsontext.encode([each.model_dump() for each in operations])) > limits.OPERATIONS_BYTES:
            raise ValueError(f"Operations hold at most {limits.OPERATIONS_BYTES // limits.MEGABYTE} MB. Keep fewer.")
        return operations

    def check(self, *, has_secret: bool) -> None:
        super().check(has_secret=has_secret)
        carrier = self.header or "Authorization"
        for operation in self.operations:
            if carrier.lower() in map(str.lower, operation.names_in("header")):
                raise Invalid.field("operations", f"{operation.name} cannot set {carrier}, which carries the secret.")


class _MailConnection(_Connection):
    kind: str
    host: fields.Host
    port: Annotated[int, Field(ge=1, le=65_535)] | None = None
    tls: Literal["starttls", "tls", "none"] = "starttls"
    username: fields.Line | None = None

    @model_validator(mode="after")
    def _default_port(self) -> Self:
        self.port = self.port or MAIL_PORTS[self.kind][self.tls]
        return self

    def check(self, *, has_secret: bool) -> None:
        assert self.port
        try:
            fields.check_reachable(self.host, self.port)
        except ValueError as error:
            raise Invalid.field("host", str(error)) from None
        if has_secret and not self.username:
            raise Invalid.field("username", "Give the user name that the password belongs to.")
        if self.username and not has_secret:
            raise Invalid.field("secret", "Give this user's password.")


class SmtpConnection(_MailConnection):
    kind: Literal["smtp"]
    sender: fields.MailAddress = Field(alias="from")
    # Empty, mail may go anywhere.
    allowed_domains: Annotated[list[fields.Domain], Field(max_length=limits.BATCH)] = []


class ImapConnection(_MailConnection):
    kind: Literal["imap"]
    tls: Literal["starttls", "tls", "none"] = "tls"
    username: fields.Line

    def check(self, *, has_secret: bool) -> None:
        super().check(has_secret=has_secret)
        if self.calls_per_second is not None:
            raise Invalid.field("calls_per_second", 'A mailbox has no calls. Set "check_every" on its trigger.')


ConnectionSpec = ModelConnection | McpConnection | HttpConnection | SmtpConnection | ImapConnection
KINDS: dict[str, type[ConnectionSpec]] = {
    "model": ModelConnection,
    "mcp": McpConnection,
    "http": HttpConnection,
    "smtp": SmtpConnection,
    "imap": ImapConnection,
}


class _Kind(Input):
    model_config = ConfigDict(extra="ignore")

    kind: Literal["model", "mcp", "http", "smtp", "imap"]


def parse_connection(body: Any) -> ConnectionSpec:
    return parse(KINDS[parse(_Kind, body).kind], body)
