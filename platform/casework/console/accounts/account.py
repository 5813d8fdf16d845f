from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.views import ConnectionsView
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from casework.console.accounts.forms import NameForm
from casework.console.accounts.two_factor import has_two_factor


def _shown_as(sign_on: SocialAccount) -> str:
    claims = sign_on.extra_data.get("userinfo", {})
    return str(claims.get("email") or claims.get("name") or claims.get("sub"))


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
@never_cache
def account(request: HttpRequest) -> HttpResponse:
    user = request.user
    assert user.is_authenticated
    form = NameForm(request.POST or None, name=user.name)
    if form.is_valid():
        user.name = form.cleaned_data["name"]
        user.save(update_fields=["name"])
        messages.success(request, "Your name is saved.")
        return redirect("account")
    context = {
        "form": form,
        "two_factor": has_two_factor(user),
        "sign_ons": [(each, _shown_as(each)) for each in SocialAccount.objects.filter(user=user).order_by("id")],
    }
    return render(request, "accounts/account.html", context, status=400 if form.errors else 200)


class Unlink(ConnectionsView):
    def get(self, request: HttpRequest) -> HttpResponse:
        return redirect("account")

    def form_invalid(self, form: Form) -> HttpResponse:
        if form.non_field_errors():
            messages.error(self.request, "Set a password first, or you could not sign in again.")
        return redirect("account")
