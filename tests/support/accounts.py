"""What a person holds: a password, an authenticator app and a mailbox."""

import base64
import re
import time

from allauth.mfa.recovery_codes.internal.auth import RecoveryCodes
from allauth.mfa.totp.internal.auth import TOTP
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor import totp

from tests.support.browser import client_of
from workspaces import sign_in_links
from workspaces.invitations import NewInvitation, invitation_url, invite

PASSWORD = "a long enough phrase"
OTHER_PASSWORD = "quite another phrase"
NEW_PASSWORD = {"password1": OTHER_PASSWORD, "password2": OTHER_PASSWORD}
APP_KEY = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ"


def give_password(user):
    user.set_password(PASSWORD)
    user.save()


def give_two_factor(user):
    """Returns the recovery codes."""
    TOTP.activate(user, APP_KEY)
    return RecoveryCodes.activate(user).get_unused_codes()


def app_code(key=APP_KEY):
    return totp.TOTP(base64.b32decode(key), 6, SHA1(), 30).generate(time.time()).decode()


def try_password(email, password=PASSWORD, **options):
    """The client, and the reply to its sign-in form."""
    client = client_of(**options)
    return client, client.post("/sign-in/", {"login": email, "password": password})


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def link_for(user):
    return f"/sign-in/{sign_in_links.issue(user)}/"


def invitation_to(tenant, email=None, **options):
    return invitation_url(invite(actor=tenant.actor, new=NewInvitation(email=email, **options))[1])


def path_in(mail):
    return re.search(r"https?://[^/\s]+(\S+)", mail.body)[1]
