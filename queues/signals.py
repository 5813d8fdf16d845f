"""The names of signals, and what a postponed case may wait for."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from core.validation import Input

SIGNALS_AWAITED = 20


def _check_signal_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.:-]{0,99}", name):
        raise ValueError('Name a signal with up to 100 letters, digits, "_", "-", "." and ":", as in paid.')
    return name


SignalName = Annotated[str, AfterValidator(_check_signal_name)]


class WakeOn(Input):
    """What brings a postponed case back before its time."""

    signals: list[SignalName] = Field([], max_length=SIGNALS_AWAITED)
    children: bool = False
