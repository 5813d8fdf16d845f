import asyncio
import logging
from collections.abc import AsyncIterator

import psycopg

from core import db
from core.live.hints import Audience

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.25


async def listen(audience: Audience) -> AsyncIterator[list[str] | None]:
    """Yield the topics of each hint for ever, and None on each connect, when any hint may have been missed."""
    while True:
        try:
            async with await psycopg.AsyncConnection.connect(**db.connection_params(), autocommit=True) as listener:
                await listener.execute(f"LISTEN {audience}")
                yield None
                async for hint in listener.notifies():
                    yield hint.payload.split()
        except psycopg.OperationalError as error:
            logger.debug("Not listening: %s", error)
        await asyncio.sleep(RECONNECT_SECONDS)
