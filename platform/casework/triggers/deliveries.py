"""Receiving a webhook's delivery."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs
from uuid import UUID

from agents.connections.secrets import SecretUnreadable
from agents.expressions.compiling import Scope
from casework.triggers import history, receipts
from casework.triggers.acting import FILTERED, MappingFailed, Result, act, is_wanted, render, scope_of
from casework.triggers.models import Outcome, Receipt, Trigger
from casework.triggers.secrets import Headers, Unauthenticated, authenticate
from casework.triggers.specs import Webhook
from core import db, jsontext, limits
from core.errors import Conflict, Invalid, NotFound, Problem, TooLarge
from core.text import storable
from queues.data import check_data
from workspaces.actor import refuse_if_suspended

BODY_BYTES = limits.DATA_BYTES
FORM_FIELDS = 1_000
NO_WEBHOOK = "There is no webhook at this address."
# Expressions never see these, or the secret could be copied into a case.
_SECRET_HEADERS = ("authorization", "cookie", "token", "signature")


def find_webhook(trigger_id: UUID) -> Trigger:
    found = Trigger.objects.select_related("workspace", "queue", "agent").filter(id=trigger_id, kind="webhook").first()
    if found is None:
        raise NotFound(NO_WEBHOOK)
    return found


def _read_form(text: str) -> Any:
    form = parse_qs(text, keep_blank_values=True, strict_parsing=True, errors="strict", max_num_fields=FORM_FIELDS)
    fields = {name: values[0] if len(values) == 1 else values for name, values in form.items()}
    # GitHub and Slack send their JSON as this one field.
    if list(fields) == ["payload"]:
        with suppress(ValueError):
            return jsontext.read_untrusted(form["payload"][0].encode(), unique_names=True)
    return fields


def _read_body(raw: bytes, headers: Headers) -> Any:
    # curl calls JSON a form unless it is told otherwise.
    is_json = raw.removeprefix(b"\xef\xbb\xbf").lstrip()[:1] in (b"{", b"[")
    is_form = not is_json and headers.get("content-type", "").lower().startswith("application/x-www-form-urlencoded")
    try:
        body = _read_form(raw.decode()) if is_form else jsontext.read_untrusted(raw.strip() or b"{}", unique_names=True)
        check_data(body if isinstance(body, dict) else {"body": body})
    except ValueError as error:
        raise Invalid.field("body", f"Send JSON or a form, in UTF-8. {error}", code="malformed_body") from None
    return body


def _identities(trigger: Trigger, spec: Webhook, raw: bytes, headers: Headers, scope: Scope) -> list[bytes]:
    """A delivery is a repeat if any of these has been seen. What a signature covers always counts."""
    chosen = []
    if spec.delivery_id:
        if not (own := render(trigger, "delivery_id", spec.delivery_id, scope)):
            raise MappingFailed("delivery_id: Its expression gave nothing.")
        chosen = [b"own " + own.encode()]
    if spec.auth == "standard":
        return [b"id " + headers["webhook-id"].encode(), *chosen]
    if spec.auth == "github":
        # Not X-GitHub-Delivery, which anyone who replays a delivery could change.
        return [b"body " + raw, *chosen]
    if named := headers.get("idempotency-key") or headers.get("webhook-id"):
        return [b"id " + named.encode(), *chosen]
    return chosen or ([b"body " + raw] if raw.strip() else [])


@db.atomic
def _take(trigger: Trigger, spec: Webhook, raw: bytes, headers: Headers) -> Result:
    body = _read_body(raw, headers)
    shown = {name: storable(text) for name, text in headers.items() if not any(w in name for w in _SECRET_HEADERS)}
    scope = scope_of(body=body, headers=shown)
    if not is_wanted(trigger, scope):
        FILTERED.record(trigger)
        return FILTERED
    identities = _identities(trigger, spec, raw, headers, scope)
    receipt_ids = [receipts.digest(trigger.id, identity) for identity in identities]
    if receipt := receipts.earlier(receipt_ids):
        same = "body" if identities[receipt_ids.index(receipt.id)].startswith(b"body") else "id"
        result = Result(Outcome.SKIPPED, "redelivery", f"A delivery with this {same} came before.", receipt.case_id)
    else:
        result = act(
            trigger, scope, {"title": trigger.name, "data": body if isinstance(body, dict) else {"body": body}}
        )
        taken = {"workspace_id": trigger.workspace_id, "taker_id": trigger.id, "case_id": result.case_id}
        Receipt.objects.bulk_create(Receipt(id=each, **taken) for each in receipt_ids)
    result.record(trigger)
    return result


def receive(trigger: Trigger, raw: bytes, headers: Headers) -> Result:
    """`headers` are by lower-case name. A refused delivery leaves only a line of history, so it can be sent again."""
    spec = trigger.spec
    assert isinstance(spec, Webhook)
    known = False
    try:
        if len(raw) > BODY_BYTES:
            raise TooLarge(f"A delivery holds at most {BODY_BYTES // limits.MEGABYTE} MB.")
        try:
            authenticate(trigger, spec.auth, raw, headers)
        except SecretUnreadable as error:
            raise Unauthenticated(str(error)) from None
        known = True
        refuse_if_suspended(trigger.workspace)
        if not trigger.enabled:
            raise Conflict("This trigger is off. Send the delivery again once it is on.", code="trigger_off")
        return _take(trigger, spec, raw, headers)
    except Problem as problem:
        db.atomic(history.record)(trigger, Outcome.REFUSED, problem.code, problem.detail, by_anyone=not known)
        raise
