import hashlib
from datetime import datetime
from uuid import UUID

from uuid_utils.compat import uuid7


def new_id() -> UUID:
    """A UUIDv7, so ids sort by age."""
    return uuid7()


def derived_id(at: datetime, name: str) -> UUID:
    """A UUIDv7 that is always the same for one time and name, so it need not be stored."""
    noise = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
    return UUID(int=int(at.timestamp() * 1000) << 80 | 0x7 << 76 | 0b10 << 62 | noise)
