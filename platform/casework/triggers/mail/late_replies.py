"""A reply that comes while a run holds its case. If that run completes the case, no run has been told of it."""

from uuid import UUID

from django.db.models import Exists, OuterRef

from agents.models import Run, RunStatus
from casework.triggers import history, receipts
from casework.triggers.alerting import alert
from casework.triggers.mail.parsing import Mail
from casework.triggers.models import Firing, LateReply, MailCursor, Outcome, Receipt
from core import limits
from queues.models import Case

UNSEEN = "It answers a case that was completed by a run which had begun before it came."


def note(cursor: MailCursor, uid: int, title: str, mail: Mail, case_id: UUID) -> None:
    """The caller has signaled the case, and so holds its lock."""
    if run_id := Case.objects.values_list("run_id", flat=True).get(id=case_id):
        place = {"trigger": cursor.trigger, "cursor_id": cursor.id, "validity": cursor.validity, "uid": uid}
        receipt_id = receipts.digest(case_id, mail.fingerprint)
        LateReply.objects.create(
            workspace_id=cursor.workspace_id, run_id=run_id, receipt_id=receipt_id, title=title, **place
        )


def take_again(cursor: MailCursor) -> None:
    """Have the unseen ones read again, as replies to a closed case. The caller holds the cursor's lock."""
    runs = Run.objects.filter(id=OuterRef("run_id"))
    over = LateReply.objects.filter(~Exists(runs.filter(ended_at=None)), trigger_id=cursor.trigger_id)
    for reply in over.annotate(unseen=Exists(runs.filter(status=RunStatus.COMPLETED)))[: limits.BATCH]:
        if reply.unseen:
            Receipt.objects.filter(id=reply.receipt_id).delete()
            uid = reply.uid if (reply.cursor_id, reply.validity) == (cursor.id, cursor.validity) else None
            history.record(cursor.trigger, Outcome.SET_ASIDE, "unseen", UNSEEN, title=reply.title, uid=uid)
            if uid is None:
                alert(cursor.trigger, "trigger.set_aside", UNSEEN)
            else:
                Firing.objects.filter(trigger_id=cursor.trigger_id, uid=uid).update(retry=True)
        reply.delete()
