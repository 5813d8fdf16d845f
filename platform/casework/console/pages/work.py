"""Where a team works a people agent's cases. The address names the run, so an old form never ends another case."""

from functools import cached_property

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from agents import people, workers
from agents.engine.attaching import attach_files
from agents.engine.orders import ChildCase, Ending, Update
from agents.engine.settling import handover_targets
from agents.engine.state import Hold
from agents.engine.updating import update_case
from agents.models import Agent, Document, Run, RunStatus
from agents.news import News
from agents.specs import ENDINGS, Kind
from casework.console.background import Background
from casework.console.case_data import CaseEditor
from casework.console.case_rows import case_rows
from casework.console.checklist import Line, checklist
from casework.console.forms import ActionForm, Text, fingerprint
from casework.console.live.outdated import Outdated
from casework.console.live.regions import Region
from casework.console.page import Page
from casework.console.pages.adding import AddCaseForm
from core import db, limits
from core.errors import Invalid, NotFound, Problem
from core.jsontext import JsonObject
from core.validation import Id, Input, Slug, parse
from queues import topics
from queues.models import Case, Queue
from workspaces.roles import Permission

OWN_FIELDS = {"fail": "reason", "postpone": "until", "handover": "to"}
CHILDREN_SHOWN = 50


class Taken(Input):
    run: Id | None = None
    # The queue that a case is being added to.
    add: Slug | None = None


class ClaimForm(ActionForm):
    permission = Permission.WORK


class WorkForm(ClaimForm):
    new_name = Text(label="New field")
    new_value = Text(label="Its value")
    ending = forms.ChoiceField(choices=[(each, each) for each in ENDINGS], required=False)
    reason = Text(label="Why it failed", max_length=limits.NOTE_CHARS, widget=forms.Textarea({"rows": 2}))
    until = Text(label="For how long", help_text="Such as 30m, 2h or 3d, or 3wd for three working days.")
    wake_on = Text(label="Or until a signal", help_text="Optional. Names such as paid, with commas between.")
    children = forms.BooleanField(required=False)
    review = forms.BooleanField(required=False)
    to = Text()
    note = Text(
        max_length=limits.NOTE_CHARS,
        widget=forms.Textarea({"rows": 3}),
        help_text="Optional. Whoever gets the case next reads it.",
    )
    # Which button was pressed: "save", "next", "add:QUEUE" or none.
    then = Text()
    seen = Text()

    def ending_fields(self) -> JsonObject:
        """Those of the chosen ending. The others are hidden, and may still hold what was typed."""
        given = self.filled()
        fields = {name: given[name] for name in ("ending", OWN_FIELDS.get(given["ending"])) if name in given}
        signals = given.get("wake_on", "").replace(",", " ").split()
        if given["ending"] == "postpone" and (signals or given["children"]):
            fields["wake_on"] = {"signals": signals, "children": given["children"]}
        if given["ending"] == "fail" and given["review"]:
            fields["cause"] = "manual_review"
        return fields

    def refuse(self, problem: Problem) -> None:
        errors = {"wake_on" if path.startswith("wake_on") else path: each for path, each in problem.errors.items()}
        super().refuse(Problem(problem.detail, errors=errors))


class AddChildForm(AddCaseForm):
    permission = Permission.WORK


class WorkPage(Page):
    template = "console/work/page.html"
    form_classes = {"take": ClaimForm, "work": WorkForm, "put_back": ClaimForm, "add": AddChildForm}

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
        allowed = handover_targets(self.hold, self.case.senders[-1] if self.case.senders else None)
        return [agent for agent in self.agents if agent.slug in allowed and not self.case.is_input]

    @cached_property
    def case(self) -> Case:
        return self.actor.find(Case, id=self.hold.case_id)

    @cached_property
    def signals(self) -> list[JsonObject]:
        return News([self.case.id]).signals[self.case.id]

    @cached_property
    def children(self) -> JsonObject:
        """Those that failed come first, since they are what a person must act on."""
        children = self.actor.visible(Case).filter(content__parent_id=self.case.id)
        shown = list(children.alias(fine=~Q(status="failed")).order_by("fine", "id")[:CHILDREN_SHOWN])
        rows = [row | {"reason": case.reason} for row, case in zip(case_rows(self, shown), shown, strict=True)]
        return {"rows": rows, "unlisted": children.count() - len(rows) if len(rows) == CHILDREN_SHOWN else 0}

    @cached_property
    def adds_to(self) -> list[Queue]:
        return [queue for queue in self.queues if queue.slug in self.hold.setup.adds_to]

    @cached_property
    def adding_to(self) -> Queue | None:
        return next((queue for queue in self.adds_to if queue.slug == self.query(Taken).add), None)

    @cached_property
    def add_form(self) -> AddCaseForm | None:
        form = self.forms.get("add")
        return form.fitted_to(self.adding_to) if self.adding_to and isinstance(form, AddCaseForm) else None

    @db.atomic
    def on_add(self, form: AddChildForm) -> str:
        if self.adding_to is None:
            raise Problem("This agent adds to no such queue.")
        child = ChildCase(**dict(form.fitted_to(self.adding_to).new_case()), queue=self.adding_to.slug)
        try:
            added = update_case(hold=self.hold, update=Update(add=[child])).added
        except Invalid as refusal:
            raise Invalid({path.removeprefix("add[0]."): each for path, each in refusal.errors.items()}) from None
        if not added:
            messages.warning(self.request, "This run has added as many cases as it may, so this one was left over.")
        elif added[0].created:
            if files := form.cleaned_data["file"]:
                attach_files(actor=self.actor, case_id=added[0].id, files=files)
            messages.success(self.request, f"Added to {self.adding_to.name}.")
        else:
            messages.warning(self.request, "A case with this key is there already, so nothing was added.")
        return self._own_url

    @property
    def _own_url(self) -> str:
        return f"{self.request.path}?run={self.hold.run_id}"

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
            return self._own_url
        if queue := next((queue for queue in self.adds_to if given.get("then") == f"add:{queue.slug}"), None):
            # Saved first, since adding leaves the page.
            update_case(hold=self.hold, update=parse(Update, update))
            return f"{self._own_url}&add={queue.slug}"
        if "ending" not in given:
            raise Invalid.field("ending", "Choose how the case ends.")
        ending = parse(Ending, update | form.ending_fields())
        [case] = workers.settle_runs(actor=self.actor, endings=[(self.hold.run_id, ending)])
        if isinstance(case, Problem):
            raise case
        if case["status"] == "needs_input":
            messages.warning(self.request, "The cases that you added now wait for approval, and so does this ending.")
        elif case["status"] == "pending" and ending.wake_on:
            messages.success(self.request, "What the case waits for has happened, so it is back in line.")
        elif case["cause"] and not ending.cause:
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
