import pytest

from tests.support.accounts import give_password


@pytest.fixture(autouse=True)
def _quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def person(acme):
    """Acme's owner, with a password."""
    give_password(acme.user)
    return acme.user


@pytest.fixture
def mailbox(settings, mailoutbox):
    """The installation has a mail server."""
    settings.EMAIL_HOST = "127.0.0.1"
    return mailoutbox
