from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar
from uuid import UUID

from django.contrib.auth.views import redirect_to_login
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django.views import View

from agents.inputs import failed_inputs_for
from agents.models import Agent
from agents.requests.audience import inbox
from casework.console.accounts.two_factor import TwoFactorNeeded, require_two_factor
from casework.console.forms import ActionForm
from casework.console.live.regions import Region
from core import clock
from core.errors import Problem
from core.validation import Schema, parse
from queues.models import Queue
from workspaces.actor import Actor
from workspaces.models import User
from workspaces.roles import Level, Permission


class Page(View):
    """A page of one workspace, which its templates know as `page`.

    A socket makes the page afresh for every refresh, so whatever it reads is read with the viewer's rights.
    """

    template: ClassVar[str]
    # By name. A POST names one in its `action` field, and the method `on_<name>` carries it out.
    form_classes: ClassVar[Mapping[str, type[ActionForm]]] = {}
    # By region, the rows that the viewer is looking at. Only a socket knows them.
    held: Mapping[str, Sequence[UUID]] = {}
    # Whether it has the region "waiting", which keeps the sidebar's count of requests live.
    counts_live: ClassVar[bool] = False
    # What its forms act on, set by `load`. Without the right to that, they are neither shown nor accepted.
    subjects: Sequence[Model] = ()

    def load(self) -> None:
        """Find what the address names, in `self.kwargs`, through `self.actor`."""

    def topics(self) -> list[str]:
        """The hints that should refresh this page's regions."""
        return []

    def regions(self) -> dict[str, Region]:
        return {}

    def open_for(self, user: User) -> None:
        self.actor = Actor.signed_in(user, self.kwargs["workspace"])
        self.workspace = self.actor.workspace
        require_two_factor(self.request, user, self.workspace)
        self.load()

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        try:
            self.open_for(request.user)
        except TwoFactorNeeded as needed:
            return redirect_to_login(request.get_full_path(), needed.route)
        response = super().dispatch(request)
        add_never_cache_headers(response)
        return response

    def get(self, request: HttpRequest) -> HttpResponse:
        return self.render()

    def post(self, request: HttpRequest) -> HttpResponse:
        action = request.POST.get("action", "")
        if action not in self.form_classes:
            raise Problem("This page has no such action.")
        self.actor.require(self.form_classes[action].permission, *self.subjects)
        form = self.forms[action] = self.form_classes[action](action, request.POST, request.FILES)
        if not form.is_valid():
            return self.render(400)
        carry_out: Callable[[ActionForm], str] = getattr(self, f"on_{action}")
        try:
            return redirect(carry_out(form))
        except Problem as problem:
            form.refuse(problem)
            return self.render(problem.status)

    def render(self, status: int = 200) -> HttpResponse:
        return render(self.request, self.template, {"page": self}, status=status)

    def query(self, schema: type[Schema]) -> Schema:
        """Blank and unknown parameters are ignored: forms send the first, and mail programs add the second."""
        given, known = self.request.GET.dict(), schema.model_fields
        return parse(schema, {name: text for name, text in given.items() if text and name.partition(".")[0] in known})

    def url(self, name: str, *args: object) -> str:
        return reverse(name, args=[self.workspace.slug, *args])

    @cached_property
    def forms(self) -> dict[str, ActionForm]:
        """The forms that the viewer may send."""
        return {name: form(name) for name, form in self.form_classes.items() if self.may_here[form.permission.name]}

    @cached_property
    def may(self) -> dict[str, bool]:
        return {permission.name: self.actor.may(permission) for permission in Permission}

    @cached_property
    def may_here(self) -> dict[str, bool]:
        """As `may`, but to the page's subjects."""
        needed = {Level.needed_for(permission): permission for permission in self.actor.permissions}
        reached = {level: self.actor.may(permission, *self.subjects) for level, permission in needed.items()}
        return {each.name: self.may[each.name] and reached[Level.needed_for(each)] for each in Permission}

    @cached_property
    def now(self) -> datetime:
        return clock.now()

    @cached_property
    def waiting(self) -> int:
        return inbox(self.actor).count() + failed_inputs_for(self.actor).count()

    @cached_property
    def queues(self) -> list[Queue]:
        return list(self.actor.visible(Queue).order_by("name", "slug"))

    @cached_property
    def agents(self) -> list[Agent]:
        return list(self.actor.visible(Agent).order_by("name", "slug"))

    @cached_property
    def agents_by_id(self) -> dict[UUID | None, Agent]:
        """Restricted ones too: whoever sees a case sees the names of the agents that work it."""
        return {agent.id: agent for agent in Agent.objects.filter(workspace=self.workspace)}

    @cached_property
    def names(self) -> dict[tuple[str, str], str]:
        """By route and slug."""
        queues = {("queue", queue.slug): queue.name for queue in self.queues}
        return queues | {("agent", agent.slug): agent.name for agent in self.agents}
