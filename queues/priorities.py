"""A priority, as it may be written."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

# Duvo's words. There "none" is the default, as "normal" is here.
ALSO_NORMAL = ("none", "medium")

PriorityName = Annotated[
    Literal["low", "normal", "high"],
    BeforeValidator(
        lambda name: "normal" if name in ALSO_NORMAL else name,
        json_schema_input_type=Literal["low", "normal", "high", "none", "medium"],
    ),
]
