"""Finding the case that a message answers."""

from collections.abc import Iterator
from contextlib import suppress
from uuid import UUID

from agents.connections.mail import TOOL
from agents.models import Call
from casework.triggers import receipts
from casework.triggers.models import Receipt, Trigger
from queues.models import Case
from queues.vocabulary import Cause
from workspaces.actor import Actor
from workspaces.roles import Permission


def thread_of(workspace_id: UUID, message_id: str) -> UUID:
    return receipts.digest(workspace_id, message_id.encode())


def _call_key(message_id: str) -> UUID | None:
    """Mail that an agent sends has its call's idempotency key before the "@"."""
    with suppress(ValueError):
        return UUID(message_id[1:].partition("@")[0])
    return None


def _case_ids(trigger: Trigger, references: list[str]) -> Iterator[UUID | None]:
    threads = [thread_of(trigger.workspace_id, each) for each in references]
    keys = [_call_key(each) for each in references]
    received = Receipt.objects.filter(thread__in=threads).order_by("-created_at")[: 10 * len(threads)]
    calls = Call.objects.filter(workspace_id=trigger.workspace_id, tool=TOOL, idempotency_key__in=filter(None, keys))
    sent = dict(calls.values_list("idempotency_key", "case_id"))
    # One message may have gone to several queues. This trigger's own comes first.
    in_order = sorted(received, key=lambda receipt: receipt.taker_id != trigger.target.id)
    for thread, key in zip(threads, keys, strict=True):
        yield key and sent.get(key)
        yield from (receipt.case_id for receipt in in_order if receipt.thread == thread)


def _may_reach(trigger: Trigger, case: Case) -> bool:
    if case.queue_id == trigger.target.id:
        return True
    if trigger.author:
        return Actor.of(trigger.author).may(Permission.SIGNAL, case)
    return not (case.queue.restricted or case.is_input)


def _what_it_became(case: Case) -> Case:
    """A message that a producer turned into one case is answered there."""
    if not (case.is_input and case.closed_at):
        return case
    added = Case.objects.filter(content__parent_id=case.id).exclude(cause=Cause.NOT_RELEASED)
    return made[0] if len(made := list(added[:2])) == 1 else case


def answered_cases(trigger: Trigger, references: list[str]) -> list[Case]:
    """The nearest in the thread first, open or not."""
    ids = list(dict.fromkeys(filter(None, _case_ids(trigger, references))))
    cases = Case.objects.filter(workspace_id=trigger.workspace_id).in_bulk(ids)
    found = (_what_it_became(cases[each]) for each in ids if each in cases)
    return [case for case in found if _may_reach(trigger, case)]
