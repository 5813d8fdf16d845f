"""Where a team works a people agent's cases. The address names the run, so an old form never ends another case."""

from functools import cached_property

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents import people, workers
from agents.engine.orders import Ending, Update
from agents.engine.settling import handover_targets
from agents.engine.state import Hold
from agents.engine.updating import update_case
from agents.models import Agent, Document, Run, RunStatus
from agents.specs import ENDINGS, Kind
from casework.console.background import Background
from casework.console.case_data import CaseEditor
from casework.console.checklist import Line, checklist
from casework.console.forms import ActionForm, Text, fingerprint
from casework.console.live.outdated import Outdated
from casework.console.live.regions import Region
from casework.console.page import Page
from core import limits
from core.errors import Invalid, NotFound, Problem
from core.jsontext import JsonObject
from core.validation import Id, Input, parse
from queues import topics
from queues.models import Case
from workspaces.roles import Permission

OWN_FIELDS = {"fail": "reason", "postpone": "until", "handover": "to"}


class Taken(Input):
    run: Id | None = None


class ClaimForm(ActionForm):
    permission = Permission.WORK


class WorkForm(ClaimForm):
    new_name = Text(label="New field")
    new_value = Text(label="Its value")
    ending = forms.ChoiceField(choices=[(each, each) for each in ENDINGS], required=False)
    reason = Text(label="Why it failed", max_length=limits.NOTE_CHARS, widget=forms.Textarea({"rows": 2}))
    until = Text(label="For how long", help_text="Such as 30m, 2h, 3d or 1w.")
    to = Text()
    note = Text(
        max_length=limits.NOTE_CHARS,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. Whoever gets the case next reads it.",
    )
    # Which button was pressed: "save", "next" or none.
    then = Text()
    seen = Text()


class WorkPage(Page):
    template = "console/work/page.html"
    form_classes = {"take": ClaimForm, "work": WorkForm, "put_back": ClaimForm}

    def load(self) -> None:
        self.agent = self.actor.find(Agent, slug=self.kwargs["slug"])
        self.subjects = [self.agent]
        self.runs = self.actor.visible(Run).filter(agent=self.agent, user_id=self.actor.user_id).defer("receipt")
        run_id = self.query(Taken).run
        self.run = self.runs.filter(id=run_id).first() if run_id else None
        if self.run is None and self.agent.kind != Kind.PEOPLE:
            raise NotFound("People do not work this agent's cases.")

    def get(self, request: HttpRequest) -> HttpResponse:
        if self.run is None and (held := self.runs.filter(status=RunStatus.RUNNING).first()):
            return redirect(f"{request.path}?run={held.id}")
        return self.render()

    def post(self, request: HttpRequest) -> HttpResponse:
        if request.POST.get("action") != "heartbeat":
            return super().post(request)
        workers.heartbeat(actor=self.actor, run_id=self.hold.run_id)
        return HttpResponse(status=204)

    def topics(self) -> list[str]:
        return [topics.case(self.run.case_id)] if self.run else []

    def regions(self) -> dict[str, Region]:
        return {"outdated": Outdated("console/work/outdated.html", self.run.status)} if self.run else {}

    @cached_property
    def may_take(self) -> bool:
        return people.may_take(self.actor, self.agent)

    @cached_property
    def hold(self) -> Hold:
        if self.run is None:
            raise Problem("Take a case first.")
        return Hold.of(self.run, self.actor)

    @cached_property
    def background(self) -> Background:
        return Background(self.actor, self.hold.case_id)

    @cached_property
    def editor(self) -> CaseEditor:
        # Inputs that were drawn from older data would undo what has been saved since.
        posted = {} if self.is_stale else self.request.POST
        return CaseEditor(self.background.content.data, posted, self.background.schema)

    @cached_property
    def seen(self) -> str:
        return fingerprint(self.background.content.data)

    @property
    def is_stale(self) -> bool:
        return self.request.POST.get("seen", self.seen) != self.seen

    @cached_property
    def checklist(self) -> list[Line]:
        return checklist(self.hold.setup.spec.procedure or "")

    @cached_property
    def documents(self) -> list[Document]:
        return list(self.actor.visible(Document).filter(slug__in=self.hold.setup.spec.documents).order_by("title"))

    @cached_property
    def targets(self) -> list[Agent]:
        senders = self.actor.find(Case, id=self.hold.case_id).senders
        allowed = handover_targets(self.hold, senders[-1] if senders else None)
        return [agent for agent in self.agents if agent.slug in allowed]

    def on_take(self, form: ClaimForm) -> str:
        if hold := people.take_next(actor=self.actor, agent=self.agent):
            return f"{self.request.path}?run={hold.run_id}"
        messages.warning(self.request, "No case is free to take right now.")
        return self.request.path

    def on_put_back(self, form: ClaimForm) -> str:
        workers.put_back(actor=self.actor, run_id=self.hold.run_id)
        messages.success(self.request, "The case is back in line.")
        return self.request.path

    def on_work(self, form: WorkForm) -> str:
        if self.is_stale:
            raise Problem("The fields were changed in another tab, so nothing was saved. They show as they are now.")
        with self.editor.showing_faults():
            return self._work(form)

    def _work(self, form: WorkForm) -> str:
        given = form.filled()
        update = {"data": self.editor.changes() | self._new_field(given), "note": given.get("note")}
        if given.get("then") == "save":
            update_case(hold=self.hold, update=parse(Update, update))
            messages.success(self.request, "Saved. The case is still yours.")
            return self.request.get_full_path()
        if "ending" not in given:
            raise Invalid.field("ending", "Choose how the case ends.")
        wanted = ("ending", OWN_FIELDS.get(given["ending"]))
        ending = parse(Ending, update | {name: value for name, value in given.items() if name in wanted})
        [case] = workers.settle_runs(actor=self.actor, endings=[(self.hold.run_id, ending)])
        if isinstance(case, Problem):
            raise case
        if case["cause"]:
            messages.warning(self.request, f"The case failed. {case['reason']}")
        else:
            messages.success(self.request, f"The case is {'handed over' if ending.to else case['status']}.")
        return self.on_take(form) if given.get("then") == "next" and self.may_take else self.request.path

    def _new_field(self, given: JsonObject) -> JsonObject:
        name = given.get("new_name", "").strip()
        if name in self.editor.data:
            raise Invalid.field("new_name", "The case has this field already.")
        if not name and "new_value" in given:
            raise Invalid.field("new_name", "The value needs a name.")
        return {name: given.get("new_value", "")} if name else {}
