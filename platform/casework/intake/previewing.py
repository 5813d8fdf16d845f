"""What importing a file would do. Nothing is stored."""

from dataclasses import dataclass, field
from typing import IO, NamedTuple

from casework.intake.options import ImportOptions
from casework.intake.plans import Plan
from casework.intake.rows import BadRow, Record
from casework.intake.surveying import Survey
from core.errors import Invalid
from core.jsontext import JsonObject
from queues.models import Queue
from queues.new_cases import NewCase
from workspaces.actor import Actor
from workspaces.roles import Permission

SHOWN_ROWS = 20


class Outcome(NamedTuple):
    line: int
    case: NewCase | None
    fault: str | None


@dataclass
class Preview:
    survey: Survey
    # Either the plan with the first rows' outcomes, or what stands in its way.
    plan: Plan | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    question: Invalid | None = None


def outcome_of(record: Record, plan: Plan, schema: JsonObject | None) -> Outcome:
    try:
        return Outcome(record.line, plan.case(record, schema), None)
    except BadRow as fault:
        return Outcome(record.line, None, str(fault))


def preview_import(*, actor: Actor, queue: Queue, file_name: str, file: IO[bytes], options: ImportOptions) -> Preview:
    """It reads the whole file, since the last row may raise a question or answer one."""
    actor.require(Permission.ADD_CASES, queue)
    survey = Survey(file, file_name, options, queue.schema, actor.workspace.time_zone)
    try:
        first = [record for record in survey.records() if survey.rows <= SHOWN_ROWS]
        plan = survey.plan()
    except Invalid as question:
        return Preview(survey, question=question)
    return Preview(survey, plan, [outcome_of(record, plan, queue.schema) for record in first])
