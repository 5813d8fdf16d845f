"""A run that changes its case's title or labels, as procedures written for Duvo do."""

import re
from collections.abc import Iterator

from agents.engine.amending import Amendment, amend
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState, Hold
from agents.models import Agent, Assignment
from agents.setups import Setup, live_setup
from core import db, jsontext
from core.errors import Invalid


def _later_setups(hold: Hold, case: CaseState) -> Iterator[Setup]:
    """Of this agent, and of all that the case could go on to."""
    consumers = Assignment.objects.filter(queue_id=case.queue_id, trigger=True).values_list("agent_id", flat=True)
    live = set(
        Agent.objects.filter(workspace_id=case.workspace_id).exclude(live_revision=None).values_list("id", flat=True)
    )
    ahead = {hold.setup.agent_id, *hold.setup.hands_over_to.values(), *case.senders, *consumers}
    yield hold.setup
    while ahead := ahead & live:
        live.remove(agent_id := ahead.pop())
        yield (setup := live_setup(agent_id))
        ahead.update(setup.hands_over_to.values())


def _guards(setup: Setup) -> str:
    conditions = [grant.approval.when for grant in setup.spec.tools if grant.approval]
    pins = [list(grant.pin.values()) for grant in setup.spec.tools]
    return jsontext.dumps([setup.spec.complete_when, conditions, pins]).replace("\\n", " ").replace("\\t", " ")


@db.atomic
def relabel(*, hold: Hold, title: str | None, labels: list[str]) -> list[str]:
    """Returns which of the two were given. Data is kept as it was received, for pins and approvals to read. These are
    not, so they are refused where a run could use them to get round one."""
    ledger, case = Ledger.holding(hold)
    given = [name for name, value in (("title", title), ("labels", labels)) if value]
    for setup in _later_setups(hold, case):
        for name in given:
            if re.search(rf"(?<![\w.]){name}\b", _guards(setup)):
                why = f"A pinned argument or a condition of {setup.slug} reads this, so a run may not change it."
                raise Invalid.field(name, f"{why} Record it in the data instead.")
    ledger.read_contents([case.id])
    amend(ledger, case, Amendment(title=title, add_labels=labels), hold)
    ledger.save()
    return given
