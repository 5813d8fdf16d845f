"""Which of the cases that a run wants to add get in: its cap leaves some over, and a full backlog refuses all."""

from collections import Counter
from collections.abc import Sequence

from agents.engine.adding import Arrival, are_new
from agents.engine.ledger import Ledger, announce_inbox
from agents.engine.room import BacklogFull
from agents.engine.state import CaseState, Hold
from core.errors import Invalid
from core.jsontext import JsonObject
from core.text import clip
from queues.vocabulary import EventType

# They are released or dropped in one transaction.
MOST_WITHHELD = 50_000
TITLES_NOTED = 20


def left_over(ledger: Ledger, hold: Hold, case: CaseState, arrivals: Sequence[Arrival], *, closing: bool) -> set[int]:
    """The places of those beyond the cap. Only new cases count, so that the next run goes on where this one stopped."""
    spec, so_far = hold.setup.spec, case.added or 0
    if spec.ask_if_more_than is not None and so_far + len(arrivals) > MOST_WITHHELD:
        raise Invalid.field("add", f"A run with a threshold adds at most {MOST_WITHHELD:,} cases.")
    limited = [ledger.room.is_limited(queue_id) for queue_id in {arrival.queue_id for arrival in arrivals}]
    if spec.max_cases_per_run is None and not any(limited):
        return set()
    new = [place for place, is_new in enumerate(are_new(arrivals)) if is_new]
    allowed = max(0, spec.max_cases_per_run - so_far) if spec.max_cases_per_run else len(new)
    try:
        ledger.room.take(Counter(arrivals[place].queue_id for place in new[:allowed]), closing=closing)
    except BacklogFull as full:
        full.new_places = new[:allowed]
        raise
    keys = {arrivals[place].key_digest for place in new[allowed:]} - {None}
    return {*new[allowed:], *(place for place, arrival in enumerate(arrivals) if arrival.key_digest in keys)}


def report(ledger: Ledger, hold: Hold, case: CaseState, titles: Sequence[str]) -> None:
    noted = [clip(title, 200) for title in titles[:TITLES_NOTED]]
    detail: JsonObject = {"cap": hold.setup.spec.max_cases_per_run, "left_over": len(titles), "titles": noted}
    detail["queues"] = list(hold.setup.adds_to)
    ledger.record(case, EventType.RUN_LEFT_OVER, detail, hold)
    announce_inbox(case.workspace_id)
