"""Who an email address belongs to.

An invitation's link proves nothing about its address if an admin has seen it. A link that was only emailed, a
verified address from single sign-on and the operator's sign-in link do. With no mail server an account may have to be
made unproved. It then gets only what it holds a link to, and passes to whoever first proves the address.
"""

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.hashers import make_password
from django.db.models import F, Func, UUIDField, Value

from casework.console.accounts.models import UnprovedAddress
from core import db
from core.errors import Conflict
from workspaces.models import Membership, User


@db.atomic
def create_account(*, email: str, name: str, password: str | None, proved: bool) -> User:
    """Never touches an account that exists, even one that has no password yet."""
    defaults = {"name": name, "password": make_password(password)}
    user, created = User.objects.get_or_create(email=email.lower(), defaults=defaults)
    if not created:
        raise Conflict("This address has an account already. Sign in instead.", code="account_exists")
    if not proved:
        UnprovedAddress.objects.create(user=user)
    return user


def note_taken_up(membership: Membership) -> None:
    """Call it in the transaction that makes the membership."""
    appended = Func(F("membership_ids"), Value(membership.id, UUIDField()), function="array_append")
    UnprovedAddress.objects.filter(user=membership.user).update(membership_ids=appended)


def must_prove_address(user: User) -> bool:
    """Whether the operator gave something to this address, whose owner may not be the account's maker."""
    unproved = UnprovedAddress.objects.filter(user=user).first()
    if unproved is None:
        return False
    return user.is_superuser or user.memberships.exclude(id__in=unproved.membership_ids).exists()


@db.atomic
def hand_to_prover(user: User) -> bool:
    """Shut out whoever made the account without proof; losing the password ends their sessions too.

    A second factor stays, or a mailbox would be enough to get round it. Returns whether anything changed.
    """
    if not UnprovedAddress.objects.filter(user=user).delete()[0]:
        return False
    user.set_unusable_password()
    user.save(update_fields=["password"])
    SocialAccount.objects.filter(user=user).delete()
    return True
