"""Calling a connection's tool for a run: through the gate, once, with outages backed off and then postponed."""

import asyncio
import random
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta

from agents.calls import gate
from agents.connections import calling, health
from agents.connections.models import Connection
from agents.connections.outcomes import (
    CallError,
    CredentialRejected,
    OutcomeUnknown,
    ToolInfo,
    ToolRefused,
    Unavailable,
    Unusable,
)
from agents.engine.orders import Ending
from agents.engine.settling import Settlement
from agents.engine.state import Hold
from agents.models import Call
from agents.runner.journal import Cut, Suspended, stored
from agents.setups import live_setup
from core.jsontext import JsonObject
from queues.vocabulary import Cause

BACK_OFF_SECONDS = (0.5, 2)
LONGEST_BACK_OFF_SECONDS = 10
OUTAGE_POSTPONE_SECONDS = (60, 3_600)

# Calls on the wire. They outlive a run that is canceled, so that their results are journaled.
sending: set[asyncio.Task[Call]] = set()


def outage(hold: Hold, reason: str, retry_after: float | None) -> Settlement:
    shortest, longest = OUTAGE_POSTPONE_SECONDS
    until = timedelta(seconds=min(max(retry_after or 0, shortest), longest))
    return Settlement(hold, Ending(ending="postpone", until=until, reason=reason), outage=True)


@contextmanager
def ending_on_trouble(hold: Hold, slug: str) -> Iterator[None]:
    name = f'The connection "{slug}"'
    try:
        yield
    except (Unavailable, OutcomeUnknown) as error:
        raise Cut(outage(hold, f"{name} is busy or out of reach. {error}", getattr(error, "retry_after", 0))) from None
    except CredentialRejected as error:
        reason = f"{name} had its credential rejected. Replace it, then retry. {error}"
        raise Cut(Settlement.failure(hold, Cause.CREDENTIAL, reason)) from None
    except CallError as error:
        raise Cut(Settlement.failure(hold, Cause.CONNECTION, f"{name} cannot be used. {error}")) from None


def _sign_of_breakage(error: CallError | Cut) -> str | None:
    """In our own words: the service's may quote a case. One that says no, or asks for a pause, is not broken."""
    cause, is_outage = (error.settlement.cause, error.settlement.outage) if isinstance(error, Cut) else (None, False)
    if isinstance(error, CredentialRejected) or cause == Cause.CREDENTIAL:
        return "Its credential is rejected."
    if isinstance(error, Unusable) or cause == Cause.CONNECTION:
        return "It cannot be used as it is set up."
    if is_outage or (isinstance(error, Unavailable | OutcomeUnknown) and not getattr(error, "retry_after", None)):
        return "It is busy or out of reach."
    return None


@asynccontextmanager
async def minding_health(connection: Connection, *, proves_health: bool = True) -> AsyncIterator[None]:
    try:
        yield
    except (CallError, Cut) as error:
        if sign := _sign_of_breakage(error):
            await stored(health.note_failure, connection, f"{sign} Test the connection to see why.")
        raise
    if proves_health and connection.failures_in_a_row:
        await stored(health.note_success, connection)


async def connection_of(hold: Hold, slug: str) -> Connection:
    return await stored(Connection.objects.get, workspace_id=hold.setup.workspace_id, slug=slug)


async def tool_of(hold: Hold, connection: Connection, name: str) -> ToolInfo:
    try:
        async with minding_health(connection, proves_health=False):
            tools = await calling.tools_of(connection)
    except Unavailable:
        if (known := calling.known_tools(connection)) is None:
            raise
        tools = known
    if name not in tools:
        if (await stored(live_setup, hold.setup.agent_id)).spec.grant(connection.slug, name) is None:
            # Revoked since the run began. The gate refuses it, and the run goes on with its other tools.
            return ToolInfo(name, "No longer available.", {"type": "object"}, read_only=False)
        reason = f'The connection "{connection.slug}" has no tool "{name}". Mend the agent\'s tools, then retry.'
        raise Cut(Settlement.failure(hold, Cause.CONNECTION, reason))
    return tools[name]


async def make_call(hold: Hold, step: int, slug: str, name: str, arguments: JsonObject) -> Call:
    """Returns the finished call, or raises Suspended or Cut."""
    if (call := await stored(gate.finished_call, hold, step)) is not None:
        return call
    with ending_on_trouble(hold, slug):
        for pause in BACK_OFF_SECONDS:
            try:
                return await _try(hold, step, slug, name, arguments)
            except (Unavailable, OutcomeUnknown) as error:
                pause = max(pause, getattr(error, "retry_after", 0) or 0)
                if pause > LONGEST_BACK_OFF_SECONDS:
                    raise
                await asyncio.sleep(pause * random.uniform(1, 1.25))
        return await _try(hold, step, slug, name, arguments)


async def _try(hold: Hold, step: int, slug: str, name: str, arguments: JsonObject) -> Call:
    connection = await connection_of(hold, slug)
    tool = await tool_of(hold, connection, name)
    # Before the call is stored as started: a crash while waiting for a turn must not leave its outcome in doubt.
    await calling.wait_for_turn(connection)
    task = asyncio.create_task(_prepare_and_send(hold, step, connection, tool, arguments))
    sending.add(task)
    task.add_done_callback(sending.discard)
    call = await asyncio.shield(task)
    if call.status == Call.Status.WAITING:
        raise Suspended
    return call


async def _prepare_and_send(
    hold: Hold, step: int, connection: Connection, tool: ToolInfo, arguments: JsonObject
) -> Call:
    call = await stored(
        gate.prepare_call, hold=hold, step=step, connection=connection.slug, tool=tool, arguments=arguments
    )
    if call.status != Call.Status.STARTED:
        return call
    try:
        async with minding_health(connection):
            key = str(call.idempotency_key)
            result = await calling.call_tool(connection, tool.name, call.arguments, idempotency_key=key)
    except ToolRefused as error:
        return await stored(gate.finish_call, hold=hold, call=call, status=Call.Status.FAILED, error=str(error))
    except CallError as error:
        status = Call.Status.UNKNOWN if isinstance(error, OutcomeUnknown) else Call.Status.NOT_SENT
        await stored(gate.finish_call, hold=hold, call=call, status=status, error=str(error))
        raise
    return await stored(gate.finish_call, hold=hold, call=call, status=Call.Status.SUCCEEDED, result=result)
