"""Notices by email: one digest per member at a time, sent outside any transaction."""

import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from django.conf import settings
from django.core.mail import EmailMessage
from django.db.models import Exists, OuterRef, QuerySet

from agents.models import Request
from casework.notices.composing import one_line
from casework.notices.models import Mailbox, Notice
from casework.notices.reading import notices_of
from casework.public_url import public_url
from core import clock, db
from core.clock import Now
from workspaces.actor import Actor
from workspaces.models import Membership

logger = logging.getLogger(__name__)

QUIET = timedelta(minutes=1)
LONGEST_BACK_OFF = timedelta(hours=1)
GIVE_UP_AFTER = timedelta(days=3)
LISTED = 20
SECONDS_PER_PASS = 5


def enclose(notices: Sequence[Notice]) -> None:
    """Mark notices that are about to be stored for their members' next digests."""
    if settings.EMAIL_HOST:
        for notice in notices:
            notice.to_mail = True
        mailboxes = [Mailbox(membership_id=notice.membership_id, quiet_until=Now()) for notice in notices]
        Mailbox.objects.bulk_create(mailboxes, ignore_conflicts=True)


def send_digests() -> None:
    deadline = time.monotonic() + SECONDS_PER_PASS
    while time.monotonic() < deadline and _due().exists() and (mailbox := _claim()):
        _send(mailbox)


def _due() -> QuerySet[Mailbox]:
    waiting = Notice.objects.filter(membership=OuterRef("membership"), to_mail=True)
    return Mailbox.objects.filter(Exists(waiting), quiet_until__lte=Now(), membership__workspace__suspended_at=None)


@db.atomic
def _claim() -> Mailbox | None:
    """The try counts as failed until it succeeds, so a host that dies while sending backs off too."""
    mailbox = _due().select_for_update(of=["self"], skip_locked=True).order_by("quiet_until").first()
    if mailbox is not None:
        mailbox.failures += 1
        mailbox.quiet_until = clock.now() + min(LONGEST_BACK_OFF, QUIET * 2 ** min(mailbox.failures, 10))
        mailbox.save()
    return mailbox


def _send(mailbox: Mailbox) -> None:
    member = Membership.objects.select_related("user", "workspace").filter(id=mailbox.membership_id).first()
    if member is None:  # Removed since the claim.
        return
    ids = list(Notice.objects.filter(membership=member, to_mail=True).values_list("id", flat=True))
    notices = Notice.objects.filter(id__in=ids)
    closed = Request.objects.filter(id=OuterRef("request_id"), closed_at__isnull=False)
    # A queue may have been restricted since they were made.
    seen = notices_of(Actor.of(member)).filter(id__in=ids)
    news = seen.filter(~Exists(closed), read_at=None, created_at__gt=clock.now() - GIVE_UP_AFTER)
    if member.user.is_active and (listed := list(news.order_by("id")[:LISTED])):
        digest = _digest(member, listed, max(news.count(), len(listed)))
        try:
            digest.send()
        except (OSError, ValueError) as error:
            logger.warning("Mail to %s was not sent, and will be tried again: %s", member.user.email, error)
            return
    notices.update(to_mail=False)
    Mailbox.objects.filter(membership=member).update(failures=0, quiet_until=clock.now() + QUIET)


def _digest(member: Membership, listed: Sequence[Notice], total: int) -> EmailMessage:
    site = public_url()
    parts = [f"{notice.title}\n{notice.text}\n{site}{notice.path}" for notice in listed]
    if total > len(listed):
        parts.append(f"And {total - len(listed):,} more.")
    parts.append(f"Your inbox: {site}/w/{member.workspace.slug}/inbox/\n")
    subject = listed[0].title if total == 1 else f"{total:,} notices wait for you"
    return EmailMessage(
        # A mail program would decode "=?...?=" in a subject into other text.
        one_line(f"[{member.workspace.name}] {subject}").replace("=?", "= ?"),
        "\n\n".join(parts),
        to=[member.user.email],
        headers={"Auto-Submitted": "auto-generated"},
    )
