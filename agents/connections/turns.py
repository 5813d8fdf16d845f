"""The calls-per-second limit. Calls take evenly spaced slots, given out by the database."""

import asyncio
from datetime import timedelta

from agents.connections.models import Connection
from agents.connections.outcomes import Unavailable
from core import clock, db

LONGEST_WAIT = timedelta(seconds=30)


@db.atomic
def reserve_turn(connection: Connection) -> float:
    """The seconds until the slot that is now the caller's."""
    rate = connection.settings["calls_per_second"]
    row = Connection.objects.filter(id=connection.id)
    last = row.select_for_update(no_key=True).values_list("last_turn_at", flat=True).first()
    now = clock.now()
    turn = max(now, last + timedelta(seconds=1 / float(rate))) if last else now
    wait = (turn - now).total_seconds()
    if turn - now > LONGEST_WAIT:
        raise Unavailable(f"The connection's limit of {rate} calls a second is taken up for now.", retry_after=wait)
    row.update(last_turn_at=turn)
    return wait


async def wait_for_turn(connection: Connection) -> None:
    if "calls_per_second" in connection.settings:
        await asyncio.sleep(await db.in_thread(reserve_turn, connection))
