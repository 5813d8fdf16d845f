"""What becomes of one message: a reply to a case, a new case, or a producer's run."""

from uuid import UUID

from django.db import transaction

from agents.engine.attaching import attach_files
from agents.engine.signaling import Signal, send_signal
from casework.triggers import receipts
from casework.triggers.acting import FILTERED, Result, act, is_wanted, scope_of, signaled
from casework.triggers.mail.files import files_for
from casework.triggers.mail.parsing import Mail
from casework.triggers.mail.replies import answered_cases, thread_of
from casework.triggers.models import Outcome, Receipt, Trigger
from casework.triggers.rights import actor_of
from core import limits
from core.jsontext import JsonObject
from core.text import clip
from core.validation import parse
from queues.attachments.storing import clean_name
from queues.models import Case
from queues.vocabulary import CLOSED

_UNWANTED = {"auto_reply": "It is an automatic reply", "bounce": "It is a bounce"}


def _key(trigger: Trigger, mail: Mail, thread: UUID | None) -> str:
    """Its Message-ID, made unique where that is missing, too long, or was on another message."""
    own, mark = mail.fields["message_id"] or "", f"#{mail.fingerprint.hex()[:32]}"
    repeated = thread and Receipt.objects.filter(thread=thread, taker_id=trigger.target.id).exists()
    return own if own and not repeated and len(own) <= limits.KEY_CHARS else own[: limits.KEY_CHARS - len(mark)] + mark


def _reply(trigger: Trigger, case: Case, fields: JsonObject) -> Result | None:
    """None if the case has closed. Only a person's reply wakes a case that is not waiting for it."""
    name = fields["automatic"] or "reply"
    with transaction.atomic():
        signal = parse(Signal, {"name": name, "data": fields})
        sent = send_signal(actor=actor_of(trigger), case=case, signal=signal, wake=name == "reply")
        transaction.set_rollback(sent.outcome == "closed")
    return None if sent.outcome == "closed" else signaled(sent, name)


def _as_new(trigger: Trigger, mail: Mail, fields: JsonObject, thread: UUID | None) -> Result:
    if fields["automatic"] in _UNWANTED and not trigger.stored_spec["include_automatic"]:
        return Result(Outcome.SKIPPED, fields["automatic"], f"{_UNWANTED[fields['automatic']]}, for no open case.")
    scope = scope_of(message=fields | {"headers": mail.headers})
    if not is_wanted(trigger, scope):
        return FILTERED
    key, title = _key(trigger, mail, thread), clip(fields["subject"], limits.TITLE_CHARS) or "(no subject)"
    return act(trigger, scope, {"title": title, "data": fields, "key": key, "correlation_id": key})


def take(trigger: Trigger, mail: Mail) -> Result:
    """In the caller's transaction. Receipts go by who got the message, so two triggers never hand it over twice."""
    fields: JsonObject = mail.fields | {"attachments": [clean_name(name) for name, _ in mail.files]}
    thread = thread_of(trigger.workspace_id, fields["message_id"]) if fields["message_id"] else None
    answered = answered_cases(trigger, mail.references)
    ids = {each: receipts.digest(each, mail.fingerprint) for each in (trigger.target.id, *(c.id for c in answered))}
    if receipt := receipts.earlier(list(ids.values())):
        return Result(Outcome.SKIPPED, "redelivery", "This message was taken before.", receipt.case_id)
    if answered and fields["automatic"] == "generated":
        # Exchange marks an out-of-office reply only as generated.
        fields["automatic"] = "auto_reply"
    replies = (_reply(trigger, case, fields) for case in answered if case.status not in CLOSED)
    result = (reply := next(filter(None, replies), None)) or _as_new(trigger, mail, fields, thread)
    if result.case_id is None:
        return result
    # A key outlives its case.
    if mail.files and Case.objects.filter(id=result.case_id).exists():
        attach_files(actor=actor_of(trigger), case_id=result.case_id, files=files_for(result.case_id, mail))
    taker = result.case_id if reply else trigger.target.id
    Receipt.objects.create(
        id=ids[taker], workspace_id=trigger.workspace_id, taker_id=taker, case_id=result.case_id, thread=thread
    )
    return result
