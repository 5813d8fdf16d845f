"""What each trigger did lately."""

from uuid import UUID

from django.db.models import F, QuerySet

from casework.triggers.models import Firing, Outcome, Trigger
from core.clock import Now
from core.live import hints
from core.text import clip, storable
from workspaces.actor import Actor

KEPT_ENTRIES = 100
TITLE_CHARS = 300
DETAIL_CHARS = 1_000
NEWEST_FIRST = ("-at", "-id")


def topic(workspace_id: UUID) -> str:
    return f"triggers.{workspace_id.hex}"


def announce(trigger: Trigger) -> None:
    hints.send(hints.Audience.WEB, [topic(trigger.workspace_id)])


def record(
    trigger: Trigger,
    outcome: Outcome,
    code: str,
    detail: str = "",
    *,
    title: str = "",
    case_id: UUID | None = None,
    uid: int | None = None,
    by_anyone: bool = False,
) -> None:
    """What anyone can cause, such as a wrong signature, takes one line for each reason and cannot push the rest out."""
    entries = Firing.objects.filter(trigger=trigger).exclude(outcome=Outcome.SET_ASIDE).order_by(*NEWEST_FIRST)
    texts = {"title": clip(storable(title), TITLE_CHARS), "detail": clip(storable(detail), DETAIL_CHARS)}
    fields = {"outcome": outcome, "code": code, "case_id": case_id, **texts}
    alike = entries if by_anyone else Firing.objects.filter(id__in=entries.values("id")[:1])
    if outcome in (Outcome.FIRED, Outcome.SET_ASIDE) or not alike.filter(**fields).update(
        times=F("times") + 1, at=Now()
    ):
        Firing.objects.create(workspace_id=trigger.workspace_id, trigger=trigger, at=Now(), uid=uid, **fields)
        old = Firing.objects.filter(id__in=entries.values("id")[KEPT_ENTRIES:]).select_for_update(skip_locked=True)
        Firing.objects.filter(id__in=old.values("id")).delete()
    announce(trigger)


def entries_of(actor: Actor, trigger: Trigger) -> QuerySet[Firing]:
    return actor.visible(Firing).filter(trigger=trigger).order_by(*NEWEST_FIRST)
