"""Testing a connection: reach the service without changing anything there, and say what was found."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from agents.connections import mail, mailboxes, mcp_calls, web
from agents.connections.attempts import Attempt, attempting
from agents.connections.fields import origin
from agents.connections.health import note_success
from agents.connections.listing import Tools, store_tools
from agents.connections.models import Connection
from agents.connections.outcomes import CallError, Unusable
from agents.connections.results import json_or_text
from workspaces.actor import Actor
from workspaces.roles import Permission

# A test holds one of the web process's few threads.
LONGEST_SECONDS = 20
REPLY_TOKENS = 16


@dataclass(frozen=True)
class Finding:
    ok: bool
    detail: str
    listed: Tools | None = None


async def _probe_mcp(attempt: Attempt) -> Finding:
    tools = await mcp_calls.list_tools(attempt)
    return Finding(True, f"Connected. The server offers {len(tools):,} tool{'' if len(tools) == 1 else 's'}.", tools)


async def _probe_http(attempt: Attempt) -> Finding:
    url = attempt.settings["url"]
    async with web.Web(attempt).request("GET", url, {}) as response:
        status = response.status_code
        leaves = origin(str(response.url.join(response.headers.get("Location", "")))) != origin(str(response.url))
        # Many services have nothing at their base address, so most refusals say only that they are there.
        if status in (401, 403, 429) or (status >= 500 and status != 501) or (response.is_redirect and leaves):
            raise web.failure(response, await web.read_complaint(response), to_the_call=False)
    return Finding(True, f"Connected. The base address answered {status}. No operation was called.")


async def _probe_smtp(attempt: Attempt) -> Finding:
    await mail.sign_in(attempt)
    return Finding(True, f"Connected{' and signed in' if attempt.secret else ''}. No mail was sent.")


async def _probe_imap(attempt: Attempt) -> Finding:
    held = (await mailboxes.open_folder(attempt)).messages
    return Finding(True, f"Connected and signed in. The inbox holds {held:,} message{'' if held == 1 else 's'}.")


async def _probe_model(attempt: Attempt) -> Finding:
    provider, url = attempt.settings["provider"], attempt.settings["url"].rstrip("/")
    body = {
        "model": attempt.settings["model"],
        "messages": [{"role": "user", "content": "Say OK."}],
        "max_completion_tokens" if provider == "openai" else "max_tokens": REPLY_TOKENS,
    }
    if provider == "anthropic":
        url, headers, reply = f"{url.removesuffix('/v1')}/v1/messages", {"Anthropic-Version": "2023-06-01"}, "content"
    else:
        url, headers, reply = f"{url}/chat/completions", {}, "choices"
    async with web.Web(attempt).request("POST", url, headers, body) as response:
        if not response.is_success:
            raise web.failure(response, await web.read_complaint(response), to_the_call=False)
        answer = json_or_text(await web.read_text(response))
    if not isinstance(answer, dict) or reply not in answer:
        raise Unusable("This address answered, but not as a model does. Such addresses often end in /v1.")
    return Finding(True, "Connected. The model answered.")


_PROBES = {"mcp": _probe_mcp, "http": _probe_http, "smtp": _probe_smtp, "imap": _probe_imap, "model": _probe_model}


async def _probe(connection: Connection) -> Finding:
    try:
        async with attempting(connection, min(connection.timeout_seconds, LONGEST_SECONDS)) as attempt:
            return await _PROBES[connection.kind](attempt)
    except CallError as error:
        return Finding(False, str(error))


def probe_connection(*, actor: Actor, connection: Connection) -> Finding:
    actor.require(Permission.CONNECT, connection)
    # On a thread of its own, since the caller's may have an event loop already.
    with ThreadPoolExecutor(1) as thread:
        finding = thread.submit(asyncio.run, _probe(connection)).result()
    if finding.ok:
        note_success(connection)
    if finding.listed is not None:
        store_tools(connection, finding.listed)
    return finding
