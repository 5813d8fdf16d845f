"""A webhook's secret: setting it, and telling by it who sent a delivery."""

import base64
import hmac
import re
import secrets
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Annotated

from pydantic import Field
from standardwebhooks.webhooks import Webhook as Verifier
from standardwebhooks.webhooks import WebhookVerificationError

from agents.connections.fields import Secret
from agents.connections.secrets import seal, unseal
from casework.triggers import history
from casework.triggers.models import Trigger
from casework.triggers.rights import require_managing
from casework.triggers.specs import Webhook
from core import clock, db
from core.errors import Invalid, Problem
from core.validation import Duration, Input
from workspaces import audit
from workspaces.actor import Actor
from workspaces.tokens import new_token

SHORTEST_SECRET = 16
LONGEST_OVERLAP = timedelta(weeks=1)
Headers = Mapping[str, str]


class NewSecret(Input):
    # Left out, one is made.
    secret: Annotated[Secret | None, Field(repr=False)] = None
    keep_old_for: Duration = timedelta()


class Unauthenticated(Problem):
    status = 401
    code = "unauthenticated"


def _make(auth: str) -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode() if auth == "standard" else new_token("cwh_")


def _check(auth: str, new: NewSecret) -> None:
    if new.keep_old_for > LONGEST_OVERLAP:
        raise Invalid.field("keep_old_for", "Use at most 1w.")
    if new.secret is None:
        return
    if len(new.secret.removeprefix("whsec_")) < SHORTEST_SECRET:
        raise Invalid.field("secret", f"Use at least {SHORTEST_SECRET} characters, or leave it out to have one made.")
    encoded = re.fullmatch("(?:whsec_)?([A-Za-z0-9+/]+)={0,2}", new.secret)
    if auth == "standard" and (not encoded or len(encoded[1]) % 4 == 1):
        raise Invalid.field("secret", 'A Standard Webhooks secret is "whsec_" and then base64. Check what was pasted.')


@db.atomic
def set_secret(*, actor: Actor, trigger: Trigger, new: NewSecret) -> str | None:
    """Returns the secret if it was made here. It cannot be read again."""
    trigger = Trigger.objects.select_for_update(no_key=True).get(id=trigger.id)
    require_managing(actor, trigger)
    if not isinstance(spec := trigger.spec, Webhook):
        raise Problem("Only a webhook has a secret of its own. A mailbox's password belongs to its connection.")
    _check(spec.auth, new)
    secret, now = new.secret or _make(spec.auth), clock.now()
    trigger.sealed_old_secret = trigger.sealed_secret if new.keep_old_for else ""
    trigger.old_secret_until = now + new.keep_old_for if trigger.sealed_old_secret else None
    trigger.sealed_secret, trigger.secret_set_at = seal(secret), now
    trigger.save()
    after = new.model_dump(include={"keep_old_for"})
    audit.record(actor, "trigger.secret_set", trigger.id, trigger.slug, after=after)
    history.announce(trigger)
    return None if new.secret else secret


def _token_fault(secret: str, body: bytes, headers: Headers) -> str | None:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    if not (token := headers.get("x-casework-token") or (scheme.lower() == "bearer" and bearer.strip())):
        return 'There is no token. Send it as "Authorization: Bearer TOKEN", as X-Casework-Token, or as ?token=.'
    return None if hmac.compare_digest(token.encode(), secret.encode()) else "The token is wrong."


def _standard_fault(secret: str, body: bytes, headers: Headers) -> str | None:
    try:
        Verifier(secret).verify(body, dict(headers), json_parse=False)
    except WebhookVerificationError as error:
        return f"The Standard Webhooks signature was refused: {error}."
    return None


def _github_fault(secret: str, body: bytes, headers: Headers) -> str | None:
    if not (given := headers.get("x-hub-signature-256")):
        return "There is no X-Hub-Signature-256 header. Give the sender the secret."
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return None if hmac.compare_digest(given.lower().encode(), expected.encode()) else "The signature does not match."


_FAULTS: dict[str, Callable[[str, bytes, Headers], str | None]] = {
    "token": _token_fault,
    "standard": _standard_fault,
    "github": _github_fault,
}


def authenticate(trigger: Trigger, auth: str, body: bytes, headers: Headers) -> None:
    """No refusal quotes what was sent, since it is shown in the history."""
    if not trigger.sealed_secret:
        raise Unauthenticated("This webhook has no secret yet, so it takes nothing. Set one on its page.")
    if (fault := _FAULTS[auth](unseal(trigger.sealed_secret), body, headers)) is None:
        return
    old_is_good = trigger.old_secret_until and trigger.old_secret_until > clock.now()
    if not old_is_good or _FAULTS[auth](unseal(trigger.sealed_old_secret), body, headers):
        raise Unauthenticated(fault)
