"""Carrying bulk actions out, a chunk at a time, with the rights that their authors have by then."""

import logging
import time
from datetime import timedelta
from uuid import UUID

from django.db.models.functions import Now as RealNow

from agents.engine import amending, intervening
from agents.engine.erasing import erase
from agents.engine.ledger import Ledger
from agents.engine.state import CaseState
from agents.models import Agent
from casework.oversight.bulk import authorise, finish, sorted_out
from casework.oversight.bulk_orders import Order
from casework.oversight.models import BulkAction
from core import db
from core.errors import Problem
from core.live import hints
from core.validation import parse
from queues import topics
from queues.vocabulary import Status
from workspaces.actor import Actor
from workspaces.api_keys import actor_again

logger = logging.getLogger(__name__)

SECONDS_PER_PASS = 1.0
DRAFTS_KEPT_FOR = timedelta(days=1)
CLOSING = {"cancel": Status.CANCELED, "complete": Status.COMPLETED, "fail": Status.FAILED}


def bulk_pass() -> None:
    deadline = time.monotonic() + SECONDS_PER_PASS
    running = BulkAction.objects.filter(status=BulkAction.Status.RUNNING, workspace__suspended_at=None)
    # Each workspace's oldest, so that its actions apply in the order given, and many earn it no more turns.
    next_up = running.order_by("workspace", "id").distinct("workspace").values_list("updated_at", "id")
    while any(_take_turn(action_id) for _, action_id in sorted(next_up.all())):
        if time.monotonic() > deadline:
            hints.send(hints.Audience.DISPATCHER, ["bulk"])
            return


def forget_old_drafts() -> None:
    BulkAction.objects.filter(status=BulkAction.Status.DRAFT, updated_at__lt=RealNow() - DRAFTS_KEPT_FOR).delete()


def _take_turn(action_id: UUID) -> bool:
    """False if another host has it."""
    try:
        return _work_a_chunk(action_id)
    except Problem as problem:
        return _give_up(action_id, problem.detail)
    except Exception as error:
        if db.is_outage(error):
            raise
        logger.exception("Bulk action %s failed", action_id)
        return _give_up(action_id, "Casework hit an error of its own. It is in the server's log.")


def _lock(action_id: UUID) -> BulkAction | None:
    running = BulkAction.objects.filter(id=action_id, status=BulkAction.Status.RUNNING)
    return running.select_for_update(skip_locked=True).first()


@db.atomic
def _give_up(action_id: UUID, reason: str) -> bool:
    if action := _lock(action_id):
        finish(action, BulkAction.Status.STOPPED, Actor.platform(action.workspace), reason)
    return action is not None


def _change(ledger: Ledger, case: CaseState, order: Order, actor: Actor, agent: Agent | None) -> bool:
    if status := CLOSING.get(order.action):
        intervening.close(ledger, case, status, actor, order.reason)
    elif order.action == "run_now":
        amending.run_now(ledger, case, actor)
    elif agent:
        amending.send(ledger, case, agent, actor, order.reason)
    else:
        amended = case.id in ledger.contents and amending.amend(ledger, case, order.amendment, actor)
        if order.action != "retry":
            return amended
        intervening.reopen(ledger, case, actor, order.reason)
    return True


@db.atomic
def _work_a_chunk(action_id: UUID) -> bool:
    if (action := _lock(action_id)) is None:
        return False
    order, actor = parse(Order, action.order), actor_again(action.author, action.api_key_id)
    agent, chunk = authorise(actor, action.queue, order), action.chunks.earliest("number")
    ledger = Ledger()
    ledger.lock(chunk.case_ids)
    # Asked again under the locks: a case may have moved on since it was counted.
    still = sorted_out(actor, action.queue, order).filter(id__in=chunk.case_ids, left_out="")
    cases = [ledger.cases[case_id] for case_id in sorted(still.values_list("id", flat=True))]
    if order.amendment.model_fields_set - {"note"}:
        ledger.read_contents(case.id for case in cases)
    changed = 0
    if order.action == "delete":
        changed = erase(ledger, cases)
    else:
        for case in cases:
            try:
                changed += _change(ledger, case, order, actor, agent)
            except Problem as refusal:
                action.first_refusal = action.first_refusal or refusal.detail
    ledger.save()
    chunk.delete()
    action.changed += changed
    action.skipped += len(chunk.case_ids) - changed
    action.save()
    hints.send(hints.Audience.WEB, [topics.queue(action.queue_id)])
    if action.changed + action.skipped == action.total:
        finish(action, BulkAction.Status.DONE, actor)
    return True
