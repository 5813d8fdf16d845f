from agents.models.journal import Call, Step, Usage
from agents.models.requests import Decision, Request
from agents.models.runs import OPEN_RUN, Run, RunStatus, Starts
from agents.models.set_up import Agent, Assignment, Document, Revision, Source

__all__ = [
    "OPEN_RUN",
    "Agent",
    "Assignment",
    "Call",
    "Decision",
    "Document",
    "Request",
    "Revision",
    "Run",
    "RunStatus",
    "Source",
    "Starts",
    "Step",
    "Usage",
]
