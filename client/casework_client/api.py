"""Calls to the server, and which failures are worth another try."""

import logging
import os
import random
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import urllib3

from casework_client.errors import ApiError, CaseworkError, Unreachable
from casework_client.exact_json import Json, dumps, loads

logger = logging.getLogger("casework_client")

CONNECT_SECONDS = 10
LONGEST_PAUSE = 2.0
LONGEST_RETRY_AFTER = 60.0
# A 500 is a fault in the server that is likely to recur, unlike an outage.
TRIES_AFTER_500 = 3
# What proxies answer, besides 502 to 504, while the server behind them is replaced.
PROXY_OUTAGES = (404, 405, 500)

File = str | os.PathLike[str] | tuple[str, bytes]


def route(*parts: object) -> str:
    """A path in which each part stays one part, whatever it holds."""
    if any(str(part) in ("", ".", "..") for part in parts):
        raise CaseworkError('An id or a slug cannot be empty, "." or "..".')
    return "".join(f"/{quote(str(part), safe='', errors='replace')}" for part in parts)


def named_bytes(file: File) -> tuple[str, bytes]:
    return file if isinstance(file, tuple) else (Path(file).name, Path(file).read_bytes())


@dataclass
class Call:
    """Sending one POST again is safe, since it keeps its Idempotency-Key."""

    method: str
    path: str
    body: bytes | None = None
    query: Mapping[str, object] = field(default_factory=dict)
    content_type: str = "application/json"
    timeout: float = 120
    key: str | None = field(default_factory=lambda: str(uuid.uuid4()))

    @classmethod
    def post(cls, path: str, body: object) -> "Call":
        return cls("POST", path, dumps(body).encode())

    @classmethod
    def upload(cls, path: str, files: Iterable[File], fields: Iterable[tuple[str, str]] = ()) -> "Call":
        body, content_type = urllib3.encode_multipart_formdata([*fields, *(("file", named_bytes(f)) for f in files)])
        return cls("POST", path, body, content_type=content_type, timeout=600)


@dataclass
class Reply:
    content: bytes
    # By the server's clock, in whole seconds.
    sent_at: datetime

    def json(self) -> Any:
        try:
            return loads(self.content)
        except ValueError:
            raise CaseworkError("The answer is not JSON. Check that CASEWORK_URL is the address of Casework.") from None


class Backoff:
    """Paces the tries of one call."""

    def __init__(self, *, outlasts_suspension: bool) -> None:
        self.outlasts_suspension = outlasts_suspension
        self.failures = 0
        self._faults = 0

    def will_pass(self, error: CaseworkError) -> bool:
        if not isinstance(error, ApiError):
            return isinstance(error, Unreachable)
        if error.status == 500:
            self._faults += 1
            return self._faults < TRIES_AFTER_500
        if error.code == "workspace_suspended":
            return self.outlasts_suspension
        # A full backlog asks the caller to stop adding, which is for the caller to decide.
        return error.status > 500 or (error.status in (408, 429) and error.code != "backlog_full")

    def pause(self, error: CaseworkError) -> float:
        if not self.failures:
            logger.warning("%s Trying again.", error)
        self.failures += 1
        asked = min(getattr(error, "retry_after", None) or 0, LONGEST_RETRY_AFTER)
        return asked + random.uniform(0.5, 1) * min(0.05 * 2.0 ** min(self.failures, 10), LONGEST_PAUSE)


def _pool(url: str) -> urllib3.PoolManager:
    address = urlsplit(url)
    is_local = address.hostname in ("localhost", "127.0.0.1", "::1")
    if not is_local and any(name.lower().endswith("_proxy") for name in os.environ):
        from urllib.request import getproxies, proxy_bypass

        if (proxy := getproxies().get(address.scheme)) and not proxy_bypass(address.netloc):
            proxy = proxy if "://" in proxy else f"http://{proxy}"
            login = urllib3.util.parse_url(proxy).auth
            headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
            return urllib3.ProxyManager(proxy, proxy_headers=headers, maxsize=1000)
    return urllib3.PoolManager(maxsize=1000)


def _refusal(response: urllib3.BaseHTTPResponse) -> ApiError:
    """A proxy's error page is no problem document."""
    problem = {"code": "unexpected_reply", "detail": f"The server answered {response.status} {response.reason}."}
    if moved_to := response.get_redirect_location():
        problem["detail"] += f" It points to {moved_to}: check CASEWORK_URL."
    with suppress(ValueError):
        if isinstance(document := loads(response.data), dict) and document.keys() >= {"code", "detail"}:
            problem = document
    wait = response.headers.get("Retry-After", "")
    return ApiError(response.status, problem, float(wait) if wait.isdecimal() else None)


class Api:
    """Any call of the API, by its path under /api/v1. Threads may share it."""

    def __init__(self, url: str | None = None, api_key: str | None = None, *, retry_for: float = 60) -> None:
        url = (url or os.environ.get("CASEWORK_URL", "")).strip().rstrip("/").removesuffix("/api/v1")
        api_key = (api_key or os.environ.get("CASEWORK_API_KEY", "")).strip()
        try:
            address = urllib3.util.parse_url(url)
        except ValueError:
            address = urllib3.util.Url()
        if address.scheme not in ("http", "https") or not address.host or address.auth or address.query:
            raise CaseworkError("Set CASEWORK_URL to the server's address, such as http://127.0.0.1:8000.")
        if not (api_key and api_key.isascii() and api_key.isprintable()):
            raise CaseworkError("Set CASEWORK_API_KEY to a key from the workspace's settings.")
        self.url = url
        self.retry_for = retry_for
        self._headers = {"Authorization": f"Bearer {api_key}", "User-Agent": "casework-client"}
        self._pool = _pool(url)
        self._has_answered = False

    def close(self) -> None:
        self._pool.clear()

    def try_once(self, call: Call) -> Reply:
        query = {name: str(v).lower() if isinstance(v, bool) else v for name, v in call.query.items() if v is not None}
        headers = self._headers | ({"Idempotency-Key": call.key} if call.key and call.method == "POST" else {})
        try:
            response = self._pool.urlopen(
                call.method,
                f"{self.url}/api/v1{call.path}" + (f"?{urlencode(query, errors='replace')}" if query else ""),
                body=call.body,
                headers=headers | ({} if call.body is None else {"Content-Type": call.content_type}),
                timeout=urllib3.Timeout(connect=min(CONNECT_SECONDS, call.timeout), read=call.timeout),
                retries=False,
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            if any(sign in str(error) for sign in ("CERTIFICATE_VERIFY_FAILED", "WRONG_VERSION_NUMBER")):
                raise CaseworkError(f"There is no secure connection to {self.url}: {error}") from error
            in_doubt = not isinstance(error, urllib3.exceptions.ConnectTimeoutError)
            cause = getattr(error.__cause__, "strerror", None) or error
            raise Unreachable(f"Casework is out of reach at {self.url} ({cause}).", in_doubt) from error
        if response.status >= 300:
            refusal = _refusal(response)
            # Until Casework has answered here, it is likelier that the address is wrong.
            if self._has_answered and refusal.code == "unexpected_reply" and response.status in PROXY_OUTAGES:
                raise Unreachable(f"Casework is out of reach at {self.url}. {refusal}", response.status == 500)
            raise refusal
        self._has_answered = True
        with suppress(ValueError):
            return Reply(response.data, parsedate_to_datetime(response.headers.get("Date", "")).replace(tzinfo=UTC))
        return Reply(response.data, datetime.now(UTC))

    def send(self, call: Call, *, patient: bool = False) -> Reply:
        """Try for `retry_for` seconds or, if `patient`, through any outage or suspension."""
        backoff, deadline = Backoff(outlasts_suspension=patient), time.monotonic() + self.retry_for
        in_doubt = False
        while True:
            try:
                return self.try_once(call)
            except CaseworkError as error:
                if isinstance(error, Unreachable):
                    in_doubt = error.in_doubt = in_doubt or error.in_doubt
                if not backoff.will_pass(error) or not (patient or time.monotonic() < deadline):
                    raise
                time.sleep(backoff.pause(error))

    def get(self, path: str, /, **query: object) -> Any:
        return self.send(Call("GET", path, query=query)).json()

    def post(self, path: str, body: object = None) -> Any:
        return self.send(Call.post(path, body or {})).json()

    def request(self, method: str, path: str, body: object = None) -> Any:
        return self.send(Call(method.upper(), path, None if body is None else dumps(body).encode())).json()

    def each(self, path: str, /, **query: object) -> Iterator[Json]:
        """Every item of a list, a page at a time."""
        while True:
            page = self.get(path, **query)
            yield from page["results"]
            if not page["next"]:
                return
            # Only its query, so that the key goes to no other host.
            query = dict(parse_qsl(urlsplit(page["next"]).query))
