"""How runs end. The ending, its event, its data change and the cases it adds commit together."""

from collections.abc import Sequence
from uuid import UUID

from agents.engine import completing, pausing, turns, updating
from agents.engine.endings import Endings
from agents.engine.endings import Settlement as Settlement
from agents.engine.ledger import Ledger, RunOver
from agents.engine.state import CaseState, Hold
from agents.setups import agent_slug
from core import db
from core.errors import Invalid, Problem
from core.text import suggest


@db.atomic
def settle(settlements: Sequence[Settlement]) -> list[CaseState | Problem]:
    """For each run, in order: its case as the ending left it, or why the ending was refused."""
    ledger = Ledger()
    ledger.lock(each.hold.case_id for each in settlements)
    ledger.read_contents(
        each.hold.case_id
        for each in settlements
        if updating.needs_content(each.ending) or each.hold.setup.spec.complete_when
    )
    results: list[CaseState | Problem] = []
    accepted: dict[UUID, tuple[Settlement, updating.Plan, UUID | None]] = {}
    for each in settlements:
        try:
            if each.hold.run_id in accepted:
                raise RunOver
            plan = updating.plan(ledger, each.hold, each.ending, closing=each.ending.ending == "complete")
            target = _target(plan.case, each.hold, each.ending.to) if each.ending.to else None
            if each.ending.ending == "complete" and each.hold.setup.spec.complete_when:
                completing.check(ledger, plan)
        except Problem as refusal:
            results.append(refusal)
        else:
            accepted[each.hold.run_id] = each, plan, target
            results.append(plan.case)
    updating.carry_out(ledger, [plan for _, plan, _ in accepted.values()])
    endings = Endings(ledger)
    for each, plan, target in accepted.values():
        new_child = next((new.id for new in reversed(plan.added) if new.created), None) if plan.added else None
        endings.apply(plan.case, each, target, new_child)
    turns.follow_values(ledger, (plan.case for _, plan, target in accepted.values() if target))
    pausing.count_endings(ledger, [(each.hold, plan.case, each.will_recur) for each, plan, _ in accepted.values()])
    ledger.save()
    return results


def settle_one(settlement: Settlement) -> CaseState:
    [result] = settle([settlement])
    if isinstance(result, Problem):
        raise result
    return result


def handover_targets(hold: Hold, sender_id: UUID | None) -> dict[str, UUID]:
    return hold.setup.hands_over_to | ({agent_slug(sender_id): sender_id} if sender_id else {})


def _target(case: CaseState, hold: Hold, slug: str) -> UUID:
    if case.is_input:
        raise Invalid.field("to", "A producer run has no case to hand over. Add a case instead.", code="no_case")
    allowed = handover_targets(hold, case.sender_id)
    if slug not in allowed:
        mend = suggest(slug, allowed) if allowed else "Its set-up lists no agent under hands_over_to."
        raise Invalid.field("to", f'{hold.setup.slug} may not hand over to "{slug}". {mend}', code="target_not_allowed")
    return allowed[slug]
