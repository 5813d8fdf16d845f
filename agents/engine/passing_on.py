"""A run gives its case's attachments to the cases that it adds. They share the stored bytes."""

from collections.abc import Sequence

from agents.engine.adding import Added
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState, Hold
from core.errors import Invalid
from core.text import clip, suggest
from queues.attachments.describing import attachments_on, describe_attachment
from queues.attachments.models import Attachment
from queues.attachments.storing import Stored
from queues.vocabulary import EventType
from workspaces.actor import Actor

# For all the cases of one add together.
MOST_PASSED_ON = 10_000


def note_attached(
    ledger: Ledger, case: CaseState, files: Sequence[Stored | Attachment], by: Actor | Hold
) -> list[Attachment]:
    """Put the files on the case's timeline, and return their rows for the caller to insert."""
    rows = [
        Attachment(
            workspace_id=case.workspace_id,
            case_id=case.id,
            blob=each.blob,
            name=each.name,
            content_type=each.content_type,
        )
        for each in files
    ]
    if rows:
        ledger.record(case, EventType.ATTACHED, {"attachments": [describe_attachment(row) for row in rows]}, by)
    return rows


def named(attachments: Sequence[Attachment], name_or_id: str, field: str) -> list[Attachment]:
    """Several may share a name."""
    if found := [each for each in attachments if name_or_id in (each.name, str(each.id))]:
        return found
    mend = suggest(name_or_id, {each.name for each in attachments})
    raise Invalid.field(field, f'This case has no attachment "{clip(name_or_id, 200)}". {mend}')


def choose(hold: Hold, wishes: Sequence[bool | list[str] | None]) -> list[list[Attachment]]:
    """What each case to add gets: all for true, or those named. Empty if none asks for any."""
    if not any(wishes):
        return []
    own = attachments_on([hold.case_id])[hold.case_id]
    chosen = []
    for place, wish in enumerate(wishes):
        names = wish if isinstance(wish, list) else []
        picked = {each.id for name in names for each in named(own, name, f"add[{place}].attachments")}
        chosen.append([each for each in own if wish is True or each.id in picked])
    if sum(map(len, chosen)) > MOST_PASSED_ON:
        raise Invalid.field("add", f"Pass on at most {MOST_PASSED_ON:,} attachments at a time, over all the cases.")
    return chosen


def pass_on(ledger: Ledger, hold: Hold, chosen: list[list[Attachment]], added: Sequence[Added]) -> None:
    """A case whose key was taken is left as it is."""
    Attachment.objects.bulk_create(
        row
        for files, case in zip(chosen, added, strict=True)
        if case.created
        for row in note_attached(ledger, ledger.cases[case.id], files, hold)
    )
