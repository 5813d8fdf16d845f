"""Getting an invitation's link to its person."""

import logging
from datetime import UTC

from django.conf import settings
from django.core.mail import EmailMessage

from casework.notices.composing import one_line
from casework.public_url import public_url
from workspaces.invitations import invitation_url
from workspaces.models import Invitation

logger = logging.getLogger(__name__)


def deliver(invitation: Invitation, token: str) -> str | None:
    """Mail the link, or return it for the sender to pass on. Call it once the invitation has committed."""
    link = public_url(invitation_url(token))
    if not (invitation.email and settings.EMAIL_HOST):
        return link
    try:
        _mail(invitation, link).send()
    except (OSError, ValueError) as error:
        logger.warning("The invitation to %s was not mailed: %s", invitation.email, error)
        return link
    Invitation.objects.filter(id=invitation.id).update(mailed=True)
    return None


def _mail(invitation: Invitation, link: str) -> EmailMessage:
    workspace = one_line(invitation.workspace.name)
    sender = invitation.sender.user.email if invitation.sender else "The operator"
    return EmailMessage(
        f"Join {workspace} on Casework".replace("=?", "= ?"),
        f"{sender} invites you to the workspace “{workspace}” on Casework, with the role {invitation.role}.\n\n"
        f"{link}\n\n"
        f"The link works until {invitation.expires_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC. "
        "If you did not expect this, ignore it: nothing happens unless you accept.\n",
        to=[invitation.email],
        headers={"Auto-Submitted": "auto-generated"},
    )
