"""Failed cases in groups that one mend would serve."""

from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Count, F, Max, Min, Value
from django.db.models.functions import Collate

from casework.notices.composing import News
from casework.notices.making import tell
from casework.oversight.filters import REASON_CHARS, reason_pattern
from casework.oversight.models import FailureOwner
from core import db
from core.errors import Invalid
from core.ids import new_id
from core.jsontext import JsonObject
from core.live import hints
from core.validation import Input, Name, Note, Slug
from queues import topics
from queues.models import Case, Queue
from queues.new_cases import key_digest
from queues.vocabulary import Status
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Membership
from workspaces.roles import Permission

GROUPS = 200


class Assigning(Input):
    cause: Slug
    reason: Note
    # Null leaves the group to nobody.
    to: Name | None


class FailureFilter(Input):
    queue: Slug | None = None
    assignee: Name | None = None


def failure_groups(actor: Actor, wanted: FailureFilter) -> list[JsonObject]:
    """The largest first."""
    queues = [actor.find(Queue, slug=wanted.queue)] if wanted.queue else actor.visible(Queue).only("slug")
    slugs = {queue.id: queue.slug for queue in queues}
    failed = actor.visible(Case).filter(queue_id__in=slugs, status=Status.FAILED)
    groups = failed.values("queue_id", "cause", pattern=reason_pattern(F("reason"))).annotate(
        cases=Count("*"), example=Max(Collate("reason", "C")), first=Min("closed_at"), last=Max("closed_at")
    )
    owners: dict[tuple[UUID, str, str], str] = {
        (owner.queue_id, owner.cause, owner.pattern): owner.member.user.email
        for owner in actor.visible(FailureOwner).filter(queue_id__in=slugs).select_related("member__user")
    }
    described = [
        {
            "id": key_digest(group["queue_id"], f"{group['cause']} {group['pattern']}"),
            "queue": slugs[group["queue_id"]],
            "cause": group["cause"],
            "reason": group["example"],
            "cases": group["cases"],
            "first_at": group["first"],
            "last_at": group["last"],
            "assignee": owners.get((group["queue_id"], group["cause"] or "none", group["pattern"])),
            "filter": {"cause": group["cause"] or "none", "reason": group["example"][:REASON_CHARS]},
        }
        for group in groups.order_by("-cases", "pattern")[:GROUPS]
    ]
    return [group for group in described if wanted.assignee in (None, group["assignee"])]


@db.atomic
def assign_failures(*, actor: Actor, queue: Queue, assigning: Assigning) -> None:
    actor.require(Permission.OPERATE, queue)
    group = {"workspace": actor.workspace, "queue": queue, "cause": assigning.cause}
    pattern = reason_pattern(Value(assigning.reason))
    before = FailureOwner.objects.filter(**group, pattern=pattern).values_list("member__user__email", flat=True).first()
    FailureOwner.objects.filter(**group, pattern=pattern).delete()
    if assigning.to is not None:
        member = actor.visible(Membership).filter(user__email=assigning.to.strip().lower()).first()
        if member is None or not Actor.of(member).may(Permission.OPERATE, queue):
            raise Invalid.field("to", "Name a member who may retry this queue's cases.")
        FailureOwner.objects.bulk_create([FailureOwner(**group, pattern=pattern, member=member)], ignore_conflicts=True)
        if member != actor.membership and member.user.email != before:
            path = f"/w/{actor.workspace.slug}/failures/?{urlencode({'assignee': member.user.email})}"
            news = News(
                [member], f"{actor.name} assigned you failures in {queue.name}", assigning.reason, path, queue.id
            )
            tell(news, "failures.assigned", new_id())
    about = {"cause": assigning.cause, "reason": assigning.reason[:REASON_CHARS]}
    audit.record(
        actor,
        "failures.assigned",
        queue.id,
        queue.slug,
        before=about | {"to": before},
        after=about | {"to": assigning.to},
    )
    hints.send(hints.Audience.WEB, [topics.workspace(actor.workspace.id)])
