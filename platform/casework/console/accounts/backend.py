from allauth.account.auth_backends import AuthenticationBackend

from casework.console.accounts.identity import must_prove_address
from workspaces.models import User


class Backend(AuthenticationBackend):
    def user_can_authenticate(self, user: User) -> bool:
        """Asked for every request and every refresh of a socket, as well as at sign-in."""
        return user.is_active and not must_prove_address(user)
