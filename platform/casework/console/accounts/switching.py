"""Choosing a workspace, and making one."""

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from casework.console.accounts.forms import WorkspaceForm
from casework.console.accounts.identity import note_taken_up
from core import db
from core.errors import Conflict, Forbidden, Invalid, Problem
from core.validation import parse
from workspaces.models import Membership, User
from workspaces.roles import Role
from workspaces.workspaces import NewWorkspace, create_workspace

MADE_SLUG_CHARS = 40


def why_no_more(user: User) -> str:
    """Suspended workspaces count, so that suspension cannot be dodged for ever by starting again."""
    most = settings.WORKSPACES_PER_PERSON
    if user.memberships.filter(role=Role.OWNER).count() < most:
        return ""
    limit = (
        f"You own as many workspaces as one person may ({most})." if most else "People cannot create workspaces here."
    )
    return f"{limit} Ask whoever runs Casework for one."


@db.atomic
def create_own_workspace(*, user: User, name: str, slug: str) -> Membership:
    # The lock keeps two requests from both passing the limit.
    User.objects.select_for_update(no_key=True).get(id=user.id)
    if refusal := why_no_more(user):
        raise Forbidden(refusal, code="too_many_workspaces")
    slug = slug or slugify(name)[:MADE_SLUG_CHARS].strip("-_")
    try:
        membership = create_workspace(new=parse(NewWorkspace, {"slug": slug, "name": name, "owner": user.email}))
    except Conflict:
        raise Invalid.field("slug", f"“{slug}” is taken. Choose another short name.") from None
    note_taken_up(membership)
    return membership


@require_safe
@login_required
@never_cache
def workspaces(request: HttpRequest, *, choose: bool) -> HttpResponse:
    assert request.user.is_authenticated
    memberships = request.user.memberships.select_related("workspace").order_by("workspace__name")
    if not choose and len(memberships) == 1 and not memberships[0].workspace.suspended_at:
        return redirect("home", memberships[0].workspace.slug)
    context = {"memberships": memberships, "may_create": not why_no_more(request.user)}
    return render(request, "accounts/workspaces.html", context)


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def new_workspace(request: HttpRequest) -> HttpResponse:
    assert request.user.is_authenticated
    form = WorkspaceForm(request.POST or None)
    if form.is_valid():
        try:
            return redirect("home", create_own_workspace(user=request.user, **form.cleaned_data).workspace.slug)
        except Problem as problem:
            form.refuse(problem)
    refusal = why_no_more(request.user)
    status = 403 if refusal else 400 if form.errors else 200
    return render(request, "accounts/new_workspace.html", {"form": form, "refusal": refusal}, status=status)
