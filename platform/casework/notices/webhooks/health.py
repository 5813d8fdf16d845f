"""When a delivery is tried again, and when a webhook is left alone or given up on.

Each delivery backs off by itself, so one that is always refused holds up no other. The webhook backs off too, so a dead
one is tried once per pause, however many deliveries wait.
"""

import random
from datetime import datetime, timedelta

from casework.notices.composing import ADMIN_ROLES, News
from casework.notices.making import tell
from casework.notices.webhooks.models import Delivery, Webhook
from casework.notices.webhooks.posting import Answer
from core import clock
from core.clock import Now
from core.ids import new_id
from core.live import hints
from workspaces import audit
from workspaces.actor import Actor
from workspaces.models import Membership

RETRY_AFTER = [timedelta(seconds=5), *(timedelta(minutes=minutes) for minutes in (1, 5, 30))]
RETRY_AFTER += [timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)]
FIRST_PAUSE = timedelta(seconds=5)
LONGEST_PAUSE = timedelta(minutes=5)
GIVE_UP_AFTER = timedelta(days=3)
GONE = 410


def retry_time(attempts: int, now: datetime) -> datetime | None:
    """Spread a little, so that what failed together does not come back together."""
    return now + RETRY_AFTER[attempts - 1] * random.uniform(1, 1.1) if attempts <= len(RETRY_AFTER) else None


def wake(webhook: Webhook) -> None:
    """Have it tried at once. The caller saves it."""
    webhook.due_at, webhook.quiet_until = clock.now(), None
    hints.send(hints.Audience.DISPATCHER, ["deliveries"])


def note_recovery(webhook: Webhook) -> None:
    webhook.failures, webhook.failing_since, webhook.last_error, webhook.quiet_until = 0, None, "", None


def start_afresh(webhook: Webhook) -> None:
    """There is reason to think that it works now, so nothing sits out its back-off."""
    note_recovery(webhook)
    Delivery.objects.filter(webhook_id=webhook.id, retry_at__isnull=False).update(retry_at=Now())
    wake(webhook)


def note_failure(webhook: Webhook, answer: Answer, now: datetime) -> None:
    pause = min(LONGEST_PAUSE, FIRST_PAUSE * 2 ** min(webhook.failures, 10))
    webhook.quiet_until = now + max(pause, timedelta(seconds=answer.retry_after or 0))
    webhook.failures += 1
    webhook.failing_since, webhook.last_error = webhook.failing_since or now, answer.error
    if answer.status == GONE:
        _give_up(webhook, "It answered 410 Gone.", now)
    # The count matters too: time also passes while a workspace is suspended, or no dispatcher runs.
    elif now - webhook.failing_since >= GIVE_UP_AFTER and webhook.failures > len(RETRY_AFTER):
        _give_up(webhook, f"It failed for {GIVE_UP_AFTER.days} days. {answer.error}", now)


def _give_up(webhook: Webhook, reason: str, now: datetime) -> None:
    if webhook.off_at:
        return
    webhook.off_at, webhook.off_reason = now, reason
    webhook.deliveries.filter(status=Delivery.Status.PENDING).update(status=Delivery.Status.FAILED, retry_at=None)
    workspace = webhook.workspace
    audit.record(Actor.platform(workspace), "webhook.switched_off", webhook.id, webhook.slug, after={"reason": reason})
    admins = Membership.objects.filter(workspace=workspace, role__in=ADMIN_ROLES, user__is_active=True)
    path = f"/w/{workspace.slug}/settings/webhooks/{webhook.slug}/"
    tell(News(list(admins), f"Webhook switched off: {webhook.slug}", reason, path), "webhook.switched_off", new_id())
