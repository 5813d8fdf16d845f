"""MCP's JSON-RPC messages, with no state kept between them.

The SDK's server is not used: it turns exact numbers into floats, and takes seconds to import.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

from core.jsontext import JsonObject

# These begin with `initialize`. The newest is first.
HANDSHAKE_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
# In this one, each request names its version and repeats its method in the headers.
STATELESS_VERSION = "2026-07-28"
VERSIONS = (STATELESS_VERSION, *HANDSHAKE_VERSIONS)
META = "io.modelcontextprotocol/"

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
HEADER_MISMATCH = -32020
UNSUPPORTED_VERSION = -32022

SERVER = {"name": "casework", "title": "Casework", "version": version("casework")}
ID_CHARS = 1_000


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: object = None) -> None:
        self.code = code
        self.document = {"code": code, "message": message} | ({} if data is None else {"data": data})


@dataclass(frozen=True)
class Message:
    # None for a notification.
    id: str | int | None
    method: str
    params: JsonObject

    @classmethod
    def read(cls, body: object) -> "Message":
        if isinstance(body, list):
            raise RpcError(INVALID_REQUEST, "Send one message in each request, not a batch.")
        if not (isinstance(body, dict) and body.get("jsonrpc") == "2.0" and isinstance(body.get("method"), str)):
            raise RpcError(INVALID_REQUEST, 'Send a JSON-RPC request, with "jsonrpc": "2.0" and a "method".')
        if "id" in body and (type(body["id"]) not in (str, int) or len(str(body["id"])) > ID_CHARS):
            raise RpcError(INVALID_REQUEST, f"An id is a whole number, or text of at most {ID_CHARS:,} characters.")
        if not isinstance(params := {} if body.get("params") is None else body["params"], dict):
            raise RpcError(INVALID_REQUEST, '"params" must be an object.')
        return cls(body.get("id"), body["method"], params)

    @property
    def meta(self) -> JsonObject:
        return meta if isinstance(meta := self.params.get("_meta"), dict) else {}

    def is_stateless(self, headers: Mapping[str, str]) -> bool:
        named = headers.get("MCP-Protocol-Version")
        return self.method != "initialize" and (
            named not in (None, *HANDSHAKE_VERSIONS) or f"{META}protocolVersion" in self.meta
        )

    def check_envelope(self, headers: Mapping[str, str]) -> None:
        """A gateway may have judged the request by its headers, so they must say what the body does."""
        named = headers.get("MCP-Protocol-Version")
        if named and named not in VERSIONS and self.meta.get(f"{META}protocolVersion", named) == named:
            raise _unsupported(named)
        if self.id is None:
            return
        for name in ("protocolVersion", "clientCapabilities"):
            if META + name not in self.meta:
                raise RpcError(INVALID_PARAMS, f'params._meta must hold "{META}{name}".')
        repeated = {"MCP-Protocol-Version": self.meta[f"{META}protocolVersion"], "Mcp-Method": self.method}
        if self.method == "tools/call":
            repeated["Mcp-Name"] = self.params.get("name")
        for header, value in repeated.items():
            if header not in headers or headers[header] != value:
                raise RpcError(HEADER_MISMATCH, f"The header {header} must be sent, and must match the body.")
        if named != STATELESS_VERSION:
            raise _unsupported(named or "")


def _unsupported(requested: str) -> RpcError:
    versions = {"supported": VERSIONS, "requested": requested}
    return RpcError(UNSUPPORTED_VERSION, f"Use one of these protocol versions: {', '.join(VERSIONS)}.", versions)
