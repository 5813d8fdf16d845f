"""Making an account, by invitation or where sign-up is open. `identity` says why the address is proved first."""

from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlsplit

from allauth.account.adapter import get_adapter
from allauth.core import ratelimit
from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import Resolver404, resolve, reverse

from casework.console.accounts.forms import AddressForm, NewAccountForm, PlainForm
from casework.console.accounts.identity import create_account, note_taken_up
from casework.console.accounts.signing_in import SecretLink, sign_in
from casework.public_url import public_url
from core import clock, db
from core.errors import Problem
from workspaces.invitations import accept_invitation, find_invitation, invitation_url
from workspaces.models import Invitation, Membership, User

LINK_VALID_FOR = timedelta(days=1)
SALT = "casework.sign-up"


def may_sign_up(email: str, going_to: str) -> bool:
    """For single sign-on, where being invited means being on the way back to the invitation."""
    try:
        page = resolve(urlsplit(going_to).path)
    except Resolver404:
        return settings.SIGN_UP_OPEN
    invitation = find_invitation(page.kwargs["token"]) if page.url_name == "join" else None
    return settings.SIGN_UP_OPEN or (invitation is not None and invitation.email in ("", email))


@db.atomic
def _join(token: str, user: User) -> Membership:
    membership = accept_invitation(token=token, user=user)
    note_taken_up(membership)
    return membership


@dataclass(frozen=True)
class Newcomer:
    """What is known of a visitor who may make an account."""

    invitation: Invitation | None = None
    token: str = ""
    email: str = ""
    proved: bool = False

    @property
    def needs_mail(self) -> bool:
        return not self.proved and bool(settings.EMAIL_HOST)

    def respond(self, request: HttpRequest) -> HttpResponse:
        posted = request.POST if request.method == "POST" else None
        form = (AddressForm if self.needs_mail else NewAccountForm)(posted, email=self.email)
        form.fields["email"].disabled = bool(self.email)
        if form.is_valid():
            refusal: HttpResponse | None = ratelimit.consume_or_429(
                request, action="signup", key=self._counted_as(form)
            )
            if refusal:
                return refusal
            try:
                return self._mail_link(request, form) if self.needs_mail else self._enter(request, form)
            except Problem as problem:
                form.refuse(problem)
        context = {"form": form, "newcomer": self, "next": invitation_url(self.token) if self.token else ""}
        return render(request, "accounts/sign_up.html", context, status=400 if form.errors else 200)

    def _counted_as(self, form: PlainForm) -> str:
        """Apart, so that strangers asking for links cannot keep the address's owner from using one."""
        return f"{self.proved} {form.cleaned_data['email']}"

    def _mail_link(self, request: HttpRequest, form: PlainForm) -> HttpResponse:
        """The page says the same whether or not the address has an account."""
        email = form.cleaned_data["email"]
        if User.objects.filter(email=email).exists():
            context = {
                "sign_in": public_url(reverse("sign-in")),
                "reset": public_url(reverse("account_reset_password")),
            }
            get_adapter(request).send_mail("accounts/email/has_account", email, context)
        else:
            claim = signing.dumps([email, self.token, (clock.now() + LINK_VALID_FOR).timestamp()], salt=SALT)
            url = public_url(reverse("finish-sign-up", args=[claim]))
            get_adapter(request).send_mail("accounts/email/sign_up", email, {"url": url})
        return render(request, "accounts/mail_sent.html")

    def _enter(self, request: HttpRequest, form: PlainForm) -> HttpResponse:
        @db.atomic
        def create() -> tuple[User, str]:
            user = create_account(proved=self.proved, **form.cleaned_data)
            return user, reverse("home", args=[_join(self.token, user).workspace.slug]) if self.token else "/"

        return sign_in(request, *create())


def _dead(request: HttpRequest, template: str) -> HttpResponse:
    return render(request, f"accounts/{template}.html", status=410)


class SignUp(SecretLink):
    def get(self, request: HttpRequest) -> HttpResponse:
        if not settings.SIGN_UP_OPEN:
            return render(request, "accounts/sign_up_closed.html", status=403)
        return redirect("/") if request.user.is_authenticated else Newcomer().respond(request)

    post = get


class FinishSignUp(SecretLink):
    """The emailed link. It works once, since the account then exists."""

    def get(self, request: HttpRequest, token: str) -> HttpResponse:
        try:
            email, invited_by, expires = signing.loads(token, salt=SALT)
        except signing.BadSignature:
            return _dead(request, "sign_up_link_dead")
        invitation = find_invitation(invited_by) if invited_by else None
        allowed = invitation is not None if invited_by else settings.SIGN_UP_OPEN
        if not allowed or expires < clock.now().timestamp() or User.objects.filter(email=email).exists():
            return _dead(request, "sign_up_link_dead")
        return Newcomer(invitation, invited_by, email, proved=True).respond(request)

    post = get


class Join(SecretLink):
    def get(self, request: HttpRequest, token: str) -> HttpResponse:
        if (invitation := find_invitation(token)) is None:
            return _dead(request, "invitation_dead")
        if not request.user.is_authenticated:
            return Newcomer(invitation, token, invitation.email, proved=invitation.mailed).respond(request)
        refusal, status = "", 200
        if request.method == "POST":
            try:
                return redirect("home", _join(token, request.user).workspace.slug)
            except Problem as problem:
                refusal, status = problem.detail, problem.status
        context = {
            "invitation": invitation,
            "refusal": refusal,
            "is_mine": invitation.email in ("", request.user.email),
        }
        return render(request, "accounts/join.html", context, status=status)

    post = get
