"""Which hosts a tenant's connection may reach: public ones, and private ones that the operator names."""

import asyncio
import ipaddress
import socket
from contextlib import suppress

from django.conf import settings

NAT64 = ipaddress.ip_network("64:ff9b::/96")
CONNECT_SECONDS = 10


class PrivateAddress(Exception):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} is a private address. The operator can allow it in CASEWORK_PRIVATE_HOSTS.")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        # An IPv6 address may carry an IPv4 one, which is where the packets end up.
        carried = ipaddress.IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried:
            return is_public(str(carried))
        if ip.is_site_local:
            return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def _is_listed(host: str, port: int) -> bool:
    with_port = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return any(entry.strip("[]") in (host, with_port.strip("[]")) for entry in settings.PRIVATE_HOSTS)


def _check(host: str, address: str, port: int) -> None:
    if not (is_public(address) or _is_listed(host.lower(), port) or _is_listed(address, port)):
        raise PrivateAddress(host)


def check_without_lookup(host: str, port: int) -> None:
    """An early word on a plainly private host. Only `resolve` can be trusted, since names change."""
    with suppress(ValueError):
        _check(host, "127.0.0.1" if host.lower() == "localhost" else host, port)


async def lookup(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def resolve(host: str, port: int) -> list[str]:
    """The allowed addresses of `host`. Connect to these, never to the name, or a second lookup may differ."""
    allowed = []
    for address in await lookup(host, port):
        with suppress(PrivateAddress):
            _check(host, address, port)
            allowed.append(address)
    if not allowed:
        raise PrivateAddress(host)
    return allowed


async def connect(host: str, port: int) -> socket.socket:
    """A socket to an allowed address of `host`, for protocols other than HTTP."""
    *earlier, last = await resolve(host, port)
    for address in earlier:
        with suppress(OSError):
            return await _connect_to(address, port)
    return await _connect_to(last, port)


async def _connect_to(address: str, port: int) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setblocking(False)
        async with asyncio.timeout(CONNECT_SECONDS):
            await asyncio.get_running_loop().sock_connect(sock, (address, port))
    except BaseException:
        sock.close()
        raise
    return sock
