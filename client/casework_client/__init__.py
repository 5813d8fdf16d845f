"""Add, find and signal Casework cases, and work them."""

from casework_client.case import Case, Handler
from casework_client.client import Client
from casework_client.endings import Ending
from casework_client.errors import ApiError, CaseworkError, LeaseLost, Unreachable
from casework_client.exact_json import dumps, loads
from casework_client.records import Added, Attachment, CaseRecord, NewCase

__all__ = [
    "Added",
    "ApiError",
    "Attachment",
    "Case",
    "CaseRecord",
    "CaseworkError",
    "Client",
    "Ending",
    "Handler",
    "LeaseLost",
    "NewCase",
    "Unreachable",
    "dumps",
    "loads",
]
