"""The HTTP client for every URL that a tenant supplies."""

import functools
import ssl
from collections.abc import Iterable

import httpcore2
import httpx2

from core import addresses


class _GuardedBackend(httpcore2.AnyIOBackend):
    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,  # noqa: ASYNC109
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            *earlier, last = await addresses.resolve(host, port)
        except OSError as error:
            raise httpcore2.ConnectError(f"{host} was not found: {error}") from error
        for address in earlier:
            try:
                return await super().connect_tcp(address, port, timeout, local_address, socket_options)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return await super().connect_tcp(last, port, timeout, local_address, socket_options)


@functools.cache
def tls_context() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class _GuardedTransport(httpx2.AsyncHTTPTransport):
    def __init__(self) -> None:
        # The parent offers no way to pass a backend, and builds nothing but this pool.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=tls_context(), max_connections=None, keepalive_expiry=5, network_backend=_GuardedBackend()
        )


def client(*, timeout: float) -> httpx2.AsyncClient:
    """Checks each address as it connects. Follows no redirect and reads no proxy or .netrc of the operator's."""
    return httpx2.AsyncClient(
        transport=_GuardedTransport(),
        timeout=httpx2.Timeout(timeout, connect=addresses.CONNECT_SECONDS),
        trust_env=False,
    )
