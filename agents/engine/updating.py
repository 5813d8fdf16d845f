"""What a run records on its case short of an ending: data, notes and child cases."""

import itertools
from collections.abc import Sequence

import msgspec

from agents.engine import passing_on, rationing
from agents.engine.adding import Added, Arrival, admit
from agents.engine.ledger import Ledger
from agents.engine.orders import ChildCase, Update
from agents.engine.state import CaseState, Hold
from agents.setups import queue_slug
from core import db, limits
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import suggest
from queues.attachments.models import Attachment
from queues.data import check_data, merge
from queues.vocabulary import EventType

CAP_REACHED = "This run has added as many cases as it may. Add no more, and end the run."


class Plan(msgspec.Struct):
    """An update that was checked and can no longer be refused."""

    hold: Hold
    case: CaseState
    data: JsonObject
    changes: JsonObject
    arrivals: list[Arrival]
    added: list[Added] = []
    # For each arrival, if any is to get some.
    attachments: list[list[Attachment]] = []
    # The titles of those that the cap kept out of `arrivals`, by their place in the update.
    left_over: dict[int, str] = {}

    def receipt(self) -> JsonObject:
        """What became of each case that the update named, in order."""
        added, kept_out = iter(self.added), {"id": None, "created": False, "left_over": True}
        places = range(len(self.added) + len(self.left_over))
        cases = {"cases": [kept_out if place in self.left_over else next(added) for place in places]}
        return cases | ({"left_over": len(self.left_over), "detail": CAP_REACHED} if self.left_over else {})


def needs_content(update: Update) -> bool:
    return bool(update.data or update.unset or update.add)


def merged(ledger: Ledger, case: CaseState, values: JsonObject, unset: Sequence[str]) -> tuple[JsonObject, JsonObject]:
    """The case's data with this change, which is checked, and the fields that differ."""
    if both := values.keys() & unset:
        raise Invalid.field("unset", f'"{min(both)}" is in data too. Either set it or unset it.')
    before = ledger.contents[case.id].data()
    data, changes = merge(before, values, unset)
    try:
        check_data(data)
    except ValueError as error:
        raise Invalid.field("data", str(error)) from None
    ledger.schemas.check_change(case.queue_id, data, before)
    return data, changes


def plan(ledger: Ledger, hold: Hold, update: Update, *, closing: bool = False) -> Plan:
    """Check an update, changing nothing, so that one refusal spoils no other run in its batch."""
    case = ledger.held(hold)
    data: JsonObject = {}
    changes: JsonObject = {}
    if update.data or update.unset:
        data, changes = merged(ledger, case, update.data or {}, update.unset or ())
    arrivals = [_arrival(ledger, hold, child, f"add[{place}]") for place, child in enumerate(update.add or ())]
    checked = Plan(hold, case, data, changes, arrivals)
    if update.add:
        ledger.schemas.check_new(((each.queue_id, each.new) for each in arrivals), listed_in="add")
        checked.attachments = passing_on.choose(hold, [child.attachments for child in update.add])
        if over := rationing.left_over(ledger, hold, case, arrivals, closing=closing):
            checked.left_over = {place: arrivals[place].new.title for place in sorted(over)}
            checked.arrivals = [each for place, each in enumerate(arrivals) if place not in over]
            checked.attachments = [each for place, each in enumerate(checked.attachments) if place not in over]
    return checked


def _arrival(ledger: Ledger, hold: Hold, child: ChildCase, at: str) -> Arrival:
    allowed, parent = hold.setup.adds_to, ledger.contents[hold.case_id]
    slug = child.queue or (next(iter(allowed)) if len(allowed) == 1 else "")
    if slug not in allowed:
        refusal = f'{hold.setup.slug} may not add to "{slug}".' if slug else "Name the queue to add to."
        mend = suggest(slug, allowed) if allowed else "Its set-up lists no queue under adds_to."
        raise Invalid.field(f"{at}.queue", f"{refusal} {mend}", code="queue_not_allowed")
    if child.correlation_id not in (None, parent.correlation_id):
        raise Invalid.field(
            f"{at}.correlation_id", "A case that a run adds inherits this from its parent. Leave it out."
        )
    if parent.generation >= limits.GENERATIONS:
        raise Invalid.field(
            "add", f"This case has {limits.GENERATIONS:,} ancestors, so agents seem to add to each other in a circle."
        )
    return Arrival(hold.setup.workspace_id, allowed[slug], child, hold)


def carry_out(ledger: Ledger, plans: Sequence[Plan], *, note: str | None = None) -> None:
    """All children are added at once, so that their keys are locked in one order."""
    arrivals = [arrival for each in plans for arrival in each.arrivals]
    for each in plans:
        if each.arrivals and each.hold.setup.spec.ask_if_more_than is not None:
            each.case.withholds = True
    added = iter(admit(ledger, arrivals) if arrivals else ())
    for each in plans:
        if each.changes:
            ledger.replace_data(each.case, each.data)
        if each.changes or note:
            detail = {"changes": each.changes} | ({"note": note} if note else {})
            ledger.record(each.case, EventType.UPDATED, detail, each.hold)
        if each.arrivals:
            each.added = list(itertools.islice(added, len(each.arrivals)))
            each.case.added = (each.case.added or 0) + sum(case.created for case in each.added)
            if each.attachments:
                passing_on.pass_on(ledger, each.hold, each.attachments, each.added)
            cases = [
                {"id": case.id, "created": case.created, "queue": queue_slug(new.queue_id), "title": new.new.title}
                for case, new in zip(each.added, each.arrivals, strict=True)
            ]
            for start in range(0, len(cases), limits.BATCH):
                ledger.record(
                    each.case, EventType.RUN_ADDED_CASES, {"cases": cases[start : start + limits.BATCH]}, each.hold
                )
        if each.left_over:
            rationing.report(ledger, each.hold, each.case, list(each.left_over.values()))


@db.atomic
def update_case(*, hold: Hold, update: Update) -> Plan:
    """Commits at once, so what is recorded survives whatever happens to the run."""
    ledger, _ = Ledger.holding(hold)
    ledger.read_contents([hold.case_id] if needs_content(update) else [])
    checked = plan(ledger, hold, update)
    carry_out(ledger, [checked], note=update.note)
    ledger.save()
    return checked
