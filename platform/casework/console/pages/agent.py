from functools import cached_property
from typing import Annotated

from django.utils.safestring import SafeString
from pydantic import Field

from agents import drafts
from agents.budgets import month_usage
from agents.engine.pausing import pause_agent, resume_agent
from agents.models import Agent, Document, Revision
from casework.console.editor.mentions import with_links
from casework.console.editor.nodes import Node
from casework.console.editor.telling import facts, set_up
from casework.console.forms import ActionForm, Text
from casework.console.live.regions import Block, Region
from casework.console.page import Page
from casework.console.pages.run_now import RunNowForm, StartsRuns
from core import limits
from core.errors import NotFound
from core.jsontext import JsonObject
from core.validation import Input
from queues import topics
from workspaces.roles import Permission

Number = Annotated[int, Field(strict=False, ge=1)]


class Choice(Input):
    revision: Number | None = None


class PauseForm(ActionForm):
    permission = Permission.OPERATE

    reason = Text(label="Reason (optional)", max_length=limits.NOTE_CHARS)


class ResumeForm(ActionForm):
    permission = Permission.OPERATE


class RevisionPage(Page):
    """A page about one of an agent's revisions."""

    revision: Revision

    def load(self) -> None:
        self.agent = self.actor.find(Agent, slug=self.kwargs["slug"])
        self.subjects = [self.agent]

    def numbered(self, number: int | None) -> Revision | None:
        found = self.agent.revisions.filter(number=number).first() if number else None
        if number and found is None:
            raise NotFound(f"{self.agent.name} has no such revision.")
        return found

    @cached_property
    def revisions(self) -> list[Revision]:
        """The draft, then the newest first."""
        return list(self.agent.revisions.defer("spec").order_by("-published_at", "-number"))

    @property
    def draft(self) -> Revision | None:
        return next((revision for revision in self.revisions if revision.published_at is None), None)


class AgentPage(RevisionPage, StartsRuns):
    template = "console/agent/page.html"
    form_classes = {"pause": PauseForm, "resume": ResumeForm, "run_now": RunNowForm}

    def load(self) -> None:
        super().load()
        chosen = self.numbered(self.query(Choice).revision)
        self.revision = chosen or self.agent.live_revision or drafts.latest_of(self.agent)

    def topics(self) -> list[str]:
        return [topics.workspace(self.workspace.id)]

    def regions(self) -> dict[str, Region]:
        return {name: Block(f"console/agent/{name}.html") for name in ("actions", "paused", "usage")}

    @cached_property
    def usage(self) -> JsonObject:
        return month_usage(self.workspace.id, self.agent.id)

    @property
    def procedure(self) -> SafeString:
        return with_links(self, self.revision.spec["procedure"])

    @cached_property
    def _set_up(self) -> dict[str, Node]:
        return set_up(self.revision.spec)

    @property
    def tools(self) -> list[JsonObject]:
        grants = self._set_up["tools"].children.values()
        return [grant.stored | {"facts": list(facts(grant))[1:]} for grant in grants]

    @property
    def asks(self) -> list[tuple[str, str]]:
        return list(facts(self._set_up["asks"], labelled=False))

    @property
    def documents(self) -> list[Document]:
        used = self.actor.visible(Document).filter(slug__in=self.revision.spec.get("documents", ()))
        return list(used.defer("text").order_by("title"))

    def on_pause(self, form: PauseForm) -> str:
        pause_agent(actor=self.actor, agent=self.agent, **form.filled())
        return self.url("agent", self.agent.slug)

    def on_resume(self, form: ResumeForm) -> str:
        resume_agent(actor=self.actor, agent=self.agent)
        return self.url("agent", self.agent.slug)
