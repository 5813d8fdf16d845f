"""Telling a case that something has happened. Each signal is kept with its case, and wakes it at most once."""

from datetime import datetime, timedelta
from typing import Literal
from uuid import UUID

import msgspec
from django.db.models import Count, Exists, OuterRef, QuerySet, Sum

from agents.engine import keys, statements, waking
from agents.engine.ledger import Ledger
from core import clock, db, jsontext, limits
from core.errors import Conflict, NotFound
from core.ids import new_id
from core.validation import Input, parse
from queues.data import Data
from queues.models import Case, CaseKey, CaseSignal, Queue
from queues.new_cases import Key
from queues.signals import SignalName
from queues.vocabulary import CLOSED, EventType, Status, WokenBy
from workspaces.actor import Actor
from workspaces.roles import Permission

SIGNALS_PER_CASE = 500
SIGNAL_BYTES_PER_CASE = 4 * limits.MEGABYTE
EARLY_SIGNALS_PER_QUEUE = 10_000
EARLY_SIGNAL_BYTES_PER_QUEUE = 100 * limits.MEGABYTE
EARLY_SIGNAL_LIFE = timedelta(days=30)


class Signal(Input):
    name: SignalName
    data: Data = {}


class _Address(Input):
    key: Key


class Sent(msgspec.Struct):
    """`outcome` is "woke"; "kept" for the case's next run; "closed", as its case is; or "early", with no case yet."""

    id: UUID
    case: UUID | None
    outcome: Literal["woke", "kept", "closed", "early"]
    # When an early signal is dropped if its case has still not come.
    kept_until: datetime | None = None


@db.atomic
def send_signal(*, actor: Actor, case: Case, signal: Signal, wake: bool = False) -> Sent:
    """With `wake`, it ends a postpone that does not name it too, as an emailed reply does.

    The case stays locked until the transaction ends, so a caller may rely on the outcome.
    """
    actor.require(Permission.SIGNAL, case)
    return _deliver(Ledger(), actor, case.id, signal, wake)


@db.atomic
def send_signal_by_key(*, actor: Actor, queue: Queue, key: str, signal: Signal) -> Sent:
    actor.require(Permission.SIGNAL, queue)
    ledger = Ledger()
    stored = keys.lock(queue.workspace_id, queue.id, parse(_Address, {"key": key}).key)
    if stored.case_id:
        # A case that is dropped unreleased gives its key up, under its own lock.
        ledger.lock([stored.case_id])
        stored = keys.lock(queue.workspace_id, queue.id, key)
    if stored.case_id:
        return _deliver(ledger, actor, stored.case_id, signal)
    row = _row(ledger, actor, queue.id, signal, key_digest=stored.digest)
    statements.lock_name(name=f"early signals {queue.id}")
    early = CaseSignal.objects.filter(case_id=None, queue_id=queue.id)
    _refuse_if_full(early.filter(key_digest=stored.digest), row, SIGNALS_PER_CASE, SIGNAL_BYTES_PER_CASE, "A case")
    holder = "There is no case with this key yet, and for cases that have not arrived a queue"
    _refuse_if_full(early, row, EARLY_SIGNALS_PER_QUEUE, EARLY_SIGNAL_BYTES_PER_QUEUE, holder)
    row.save(force_insert=True)
    return Sent(row.id, None, "early", ledger.now + EARLY_SIGNAL_LIFE)


def _row(ledger: Ledger, actor: Actor, queue_id: UUID, signal: Signal, **address: UUID) -> CaseSignal:
    return CaseSignal(
        id=new_id(),
        workspace_id=actor.workspace.id,
        queue_id=queue_id,
        at=ledger.now,
        name=signal.name,
        data=signal.data,
        size=len(jsontext.encode(signal.data)),
        sender=actor.name,
        **address,
    )


def _refuse_if_full(kept: QuerySet[CaseSignal], new: CaseSignal, most: int, most_bytes: int, holder: str) -> None:
    so_far = kept.aggregate(signals=Count("*"), size=Sum("size", default=0))
    if so_far["signals"] >= most or so_far["size"] + new.size > most_bytes:
        limit = f"at most {most:,} signals, of {most_bytes // limits.MEGABYTE} MB in all"
        raise Conflict(f"{holder} keeps {limit}. This one was not kept.", code="too_many_signals")


def _deliver(ledger: Ledger, actor: Actor, case_id: UUID, signal: Signal, wake: bool = False) -> Sent:
    ledger.lock([case_id])
    if (case := ledger.cases.get(case_id)) is None:
        raise NotFound("The case with this key was closed, and has since been removed.")
    row = _row(ledger, actor, case.queue_id, signal, case_id=case_id)
    _refuse_if_full(CaseSignal.objects.filter(case_id=case_id), row, SIGNALS_PER_CASE, SIGNAL_BYTES_PER_CASE, "A case")
    ledger.record(case, EventType.SIGNALED, {"name": signal.name, "data": signal.data}, actor)
    sent = Sent(row.id, case_id, "closed" if case.status in CLOSED else "kept")
    if wake or signal.name in (case.wake_on_signals or ()):
        if wake and case.run_id:
            case.urgent_signal = signal.name
        elif case.status == Status.POSTPONED:
            waking.wake(ledger, case, WokenBy.SIGNAL, signal.name)
            row.spent, sent.outcome = True, "woke"
        elif case.status == Status.PENDING and case.run_id is None and case.woken_by:
            # It is on its way back already, and the run that it gets will be told.
            row.spent, case.woken_by = True, WokenBy.SIGNAL
            case.woken_by_signal = case.woken_by_signal or signal.name
    row.save(force_insert=True)
    ledger.save()
    return sent


@db.atomic
def forget_early_signals() -> None:
    old = CaseSignal.objects.filter(case_id=None, at__lt=clock.now() - EARLY_SIGNAL_LIFE)
    if old.exists():
        free = CaseKey.objects.filter(
            digest__in=old.values("key_digest")[: limits.BATCH], case_id=None
        ).select_for_update(skip_locked=True)
        digests = list(free.values_list("digest", flat=True))
        old.filter(key_digest__in=digests).delete()
        waiting = CaseSignal.objects.filter(case_id=None, queue_id=OuterRef("queue_id"), key_digest=OuterRef("digest"))
        CaseKey.objects.filter(~Exists(waiting), digest__in=digests).delete()
