from typing import Annotated

from pydantic import Field

from agents.models import Agent, Revision
from casework.console.page import Page
from core.errors import NotFound
from core.validation import Input


class Choice(Input):
    revision: Annotated[int, Field(strict=False, ge=1)] | None = None


class AgentPage(Page):
    template = "console/agent/page.html"

    def load(self) -> None:
        self.agent = self.actor.find(Agent, slug=self.kwargs["slug"])
        revisions = self.actor.visible(Revision).filter(agent=self.agent).order_by("-number")
        number = self.query(Choice).revision
        wanted = {"number": number} if number else {"id": self.agent.live_revision_id}
        shown = revisions.filter(**wanted).first()
        if shown is None:
            raise NotFound(f"{self.agent.name} has no such revision.")
        self.revision = shown
        self.revisions = revisions.defer("spec")
