from django import forms
from django.utils.safestring import SafeString

from agents.engine.pausing import pause_agent, resume_agent
from agents.models import Agent, Run, RunStatus
from casework.console.forms import Text
from casework.console.wording import in_words
from casework.operating.lists import InWorkspace, Listing
from casework.operating.marks import label, use_of
from casework.operating.page import Dialog, OperatorPage
from core import limits


def _state(agent: Agent) -> SafeString:
    if agent.paused_at:
        return label("Paused", "warning")
    return label("Live", "success") if agent.live_revision_id else label("Draft")


class PauseForm(Dialog):
    label = "Pause"
    explanation = "Runs under way finish, and no other starts. The workspace's own people can resume it."

    reason = Text(
        max_length=limits.NOTE_CHARS, widget=forms.Textarea({"rows": 3}), help_text="Optional. Its page shows this."
    )


class ResumeForm(Dialog):
    label = "Resume"
    explanation = "It takes up the cases that waited."


class AgentPage(OperatorPage):
    model = Agent
    form_classes = {"pause": PauseForm, "resume": ResumeForm}
    row: Agent

    def load(self) -> None:
        self.title = self.row.name

    def offered(self) -> list[str]:
        return ["resume" if self.row.paused_at else "pause"]

    def facts(self) -> dict[str, object]:
        agent = self.row
        running = self.actor.visible(Run).filter(agent=agent, status=RunStatus.RUNNING).count()
        return {
            "Workspace": self.workspace_link,
            "Slug": agent.slug,
            "Kind": in_words(agent.kind),
            "Runs under way": use_of(running, agent.concurrency),
            "State": _state(agent),
            **({"Reason": agent.paused_reason} if agent.paused_at else {}),
        }

    def on_pause(self, form: PauseForm) -> str:
        pause_agent(actor=self.actor, agent=self.row, **form.filled())
        return self.request.path

    def on_resume(self, form: ResumeForm) -> str:
        resume_agent(actor=self.actor, agent=self.row)
        return self.request.path


class AgentAdmin(Listing):
    heading = "Agents"
    page = AgentPage
    list_display = ("name", "in_workspace", "kind", "concurrency", "state")
    list_filter = (InWorkspace,)
    list_select_related = ("workspace",)
    search_fields = ("name", "slug")
    search_help_text = "Name or slug"
    ordering = ("workspace__slug", "slug")

    def state(self, agent: Agent) -> SafeString:
        return _state(agent)
